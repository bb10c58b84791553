"""Starting and stopping the server."""

import ipaddress
import math
import os
import socket
import threading
import time
import webbrowser
from pathlib import Path
from typing import Self

import uvicorn

from jointdb.api.arguments import checked
from jointdb.api.database import log_notice
from jointdb.api.origin import DEFAULT_STORE, Origin
from jointdb.errors import ArgumentError, JointDBError, Notify, option
from jointdb.formats import looks_like_path
from jointdb.limits import SERVED_SECONDS
from jointdb.server.app import make_app
from jointdb.server.guard import Guard
from jointdb.server.shelf import PathShelf, Shelf, StoreShelf
from jointdb.server.snapshot import ServerSettings
from jointdb.server.workers import Workers

_USUAL_PORT = 8642
_HIGHEST_PORT = 65_535
_MOST_CONNECTIONS = 500


@checked
def serve(
    model: str | os.PathLike[str] | None = None,
    *,
    path: str | os.PathLike[str] = DEFAULT_STORE,
    port: int | None = None,
    host: str = "127.0.0.1",
    browser: bool = True,
    time_limit: float = SERVED_SECONDS,
    joint: bool = False,
    uniform_priors: bool = False,
    encoding: str | None = None,
    memory_limit: str | None = None,
    threads: int | None = None,
    notify: Notify | None = None,
) -> Server:
    """Serve the live page in the background, until the result is closed. Its `url` holds the token.

    `model` is a path to watch, or a name in the store at `path`; with none, all that store's models are served.
    `port` 0 picks a free one. A question is stopped after `time_limit` seconds.
    """
    if not 0 < time_limit < math.inf:
        raise ArgumentError(f"{option('time_limit')} must be a number of seconds above 0.")
    settings = ServerSettings(float(time_limit), memory_limit, threads, notify or log_notice)
    settings.session().close()  # Limits that DuckDB does not take are refused now, and not at each question.
    shelf: Shelf
    if isinstance(model, os.PathLike) or (model is not None and _is_path(model)):
        options = {"joint": joint, "uniform_priors": uniform_priors, "encoding": encoding}
        shelf = PathShelf(Origin.of_path(model, options), settings.notify)
    else:
        shelf = StoreShelf(os.fspath(path), model, settings.notify)
    server = Server(shelf, settings, host, port)
    if browser:
        server.open_browser()
    return server


def _is_path(model: str) -> bool:
    return looks_like_path(model) and ("/" in model or Path(model).exists())


class Server:
    """Made by `serve`."""

    def __init__(self, shelf: Shelf, settings: ServerSettings, host: str, port: int | None) -> None:
        self._socket = _listen(host, port)
        address, self.port = self._socket.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        self.workers = Workers(settings)
        self._guard = Guard(make_app(shelf, self.workers), host, bound.is_loopback)
        self.token = self._guard.token
        shown = socket.gethostname() if bound.is_unspecified else host
        self._root = f"http://[{shown}]:{self.port}" if ":" in shown else f"http://{shown}:{self.port}"
        self.url = f"{self._root}/?token={self.token}"
        if not bound.is_loopback:
            settings.notify(
                "Other machines can reach this server. It needs its token, but the traffic is not encrypted."
            )
        # An access log would hold the token.
        config = uvicorn.Config(
            self._guard,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=[[self._socket]], daemon=True)
        self._thread.start()

    def __repr__(self) -> str:
        return f"<jointdb.Server {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open_browser(self) -> None:
        """In a thread, since some browsers do not return until they are closed."""
        threading.Thread(
            target=webbrowser.open, args=[f"{self._root}/?ticket={self._guard.ticket}"], daemon=True
        ).start()

    def wait(self) -> None:
        """Go on serving until Ctrl-C."""
        while self._thread.is_alive():
            time.sleep(0.2)

    def close(self) -> None:
        """Stop any questions, and stop listening."""
        self._uvicorn.should_exit = True
        self.workers.close()
        self._thread.join()
        self._socket.close()


def _listen(host: str, port: int | None) -> socket.socket:
    """With no port named: the usual one if it is free, or else any."""
    if port is None:
        try:
            return _listen(host, _USUAL_PORT)
        except JointDBError:
            return _listen(host, 0)
    if not 0 <= port <= _HIGHEST_PORT:
        raise ArgumentError(f"{option('port')} must be from 0 to {_HIGHEST_PORT}.")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        reason = os.strerror(number) if number > 0 else "no such address"
        raise JointDBError(
            f"Cannot listen on {host}, port {port}: {reason}. Check {option('host')}, or use {option('port', 0)} for "
            "a free port."
        ) from None
    # Connections inherit this. Without it, each reply's body would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
