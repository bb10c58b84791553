"""Reading a request's JSON, and replying in kind."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from jointdb.errors import JointDBError
from jointdb.limits import MAX_REQUEST_BYTES

_SECONDS_TO_SEND = 10


class RequestError(JointDBError):
    """A request is refused, with this HTTP status. `details` join the message in the reply."""

    def __init__(self, status: int, message: str, **details: object) -> None:
        super().__init__(message)
        self.status, self.details = status, details


def as_json(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(content, separators=(",", ":")), status, headers, "application/json")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return as_json({"error": message}, status, headers)


async def read_object(request: Request) -> dict[str, Any]:
    """The request's JSON object. No body at all is an empty one."""
    try:
        content = json.loads(await _body(request) or b"{}")
    except (ValueError, RecursionError) as error:
        raise RequestError(400, f"The request's body is not JSON that can be read: {error}.") from None
    if not isinstance(content, dict):
        raise RequestError(400, 'The request\'s body must be a JSON object, as in {"given": {"Sneezed": "Yes"}}.')
    return content


async def _body(request: Request) -> bytes:
    body = bytearray()
    _check_length(int(request.headers.get("content-length", 0)))
    try:
        async with asyncio.timeout(_SECONDS_TO_SEND):
            async for chunk in request.stream():
                body += chunk
                _check_length(len(body))
    except TimeoutError, ClientDisconnect:
        raise RequestError(408, f"The request did not arrive whole within {_SECONDS_TO_SEND} seconds.") from None
    return bytes(body)


def _check_length(length: int) -> None:
    if length > MAX_REQUEST_BYTES:
        raise RequestError(413, f"The request is longer than the limit of {MAX_REQUEST_BYTES:,} bytes.")
