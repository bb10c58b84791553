"""Answering questions in threads, and stopping those that take too long or that nobody is waiting for."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from starlette.requests import Request

from jointdb.limits import MAX_WAITING_QUESTIONS, plan_seconds
from jointdb.server.replies import RequestError
from jointdb.server.snapshot import Copy, ServerSettings, Snapshot

_WORKERS = 2
"""One slow question holds nobody up. More would only compete, since DuckDB gives each question every core."""
_GRACE_SECONDS = 0.5
"""Stopping a question costs its copy of the model, so one whose client has left gets this long to finish."""
_POLL_SECONDS = 0.05


class _Job[Value]:
    def __init__(self, snapshot: Snapshot, settings: ServerSettings, work: Callable[[Copy], Value]) -> None:
        self._snapshot, self._settings, self._work = snapshot, settings, work
        self._running: list[Copy] = []
        """Its copy, until the work's end or `stop` takes that out. Whichever is first owns it."""
        self._stopped: list[Copy] = []

    def run(self) -> Value:
        plan_seconds.set(self._settings.time_limit)
        self._running.append(copy := self._snapshot.borrow(self._settings))
        try:
            return self._work(copy)
        except KeyboardInterrupt:
            raise RequestError(408, "The question was stopped.") from None
        finally:
            if _take(self._running):
                self._snapshot.give_back(copy)

    def stop(self) -> None:
        """Call this until the job is done, as a statement that is just starting may miss it."""
        self._stopped += _take(self._running)
        for copy in self._stopped:
            copy.session.engine.stop()


def _take(holder: list[Copy]) -> list[Copy]:
    try:
        return [holder.pop()]
    except IndexError:
        return []


class Workers:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._pool = ThreadPoolExecutor(_WORKERS, "jointdb-question")
        self._jobs: dict[Future[Any], _Job[Any]] = {}
        self._stoppers: set[asyncio.Task[None]] = set()

    @property
    def busy(self) -> int:
        """How many questions are running or waiting."""
        return len(self._jobs)

    async def answer[Value](self, request: Request, snapshot: Snapshot, work: Callable[[Copy], Value]) -> Value:
        """Do the work on a copy of the snapshot, for as long as the request's client waits and the limit allows."""
        if self.busy >= MAX_WAITING_QUESTIONS:
            raise RequestError(429, f"{MAX_WAITING_QUESTIONS} questions are waiting already. Ask again shortly.")
        job: _Job[Value] = _Job(snapshot, self._settings, work)
        future = self._pool.submit(job.run)
        self._jobs[future] = job
        future.add_done_callback(self._jobs.pop)
        answer, leaving = asyncio.wrap_future(future), asyncio.create_task(_departure(request))
        outcomes: list[asyncio.Future[Any]] = [answer, leaving]
        await asyncio.wait(outcomes, timeout=self._settings.time_limit, return_when=asyncio.FIRST_COMPLETED)
        has_left = not leaving.cancel()
        if answer.done() and not answer.cancelled():
            return answer.result()
        answer.cancel()  # A job that is still waiting its turn then never starts.
        self._stoppers.add(stopper := asyncio.create_task(_stop(job, future, _GRACE_SECONDS if has_left else 0)))
        stopper.add_done_callback(self._stoppers.discard)
        raise RequestError(
            408,
            f"The question was stopped at this server's limit of {self._settings.time_limit:g} s. "
            "Ask it from the command line, or serve with a higher time limit.",
        )

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        while jobs := list(self._jobs.values()):
            for job in jobs:
                job.stop()
            time.sleep(_POLL_SECONDS)


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _stop[Value](job: _Job[Value], future: Future[Value], grace: float) -> None:
    await asyncio.sleep(grace)
    while not future.done():
        job.stop()
        await asyncio.sleep(_POLL_SECONDS)
