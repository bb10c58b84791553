"""A model as it was at one moment. Questions are put to copies of it in memory, so they never hold the store."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from jointdb.api.model import Model
from jointdb.api.origin import Origin
from jointdb.api.session import Session
from jointdb.errors import Notify
from jointdb.model.network import Network
from jointdb.planning.tree import Pairs

_MOST_REMEMBERED = 16
_revisions = itertools.count(1)


@dataclass(frozen=True)
class ServerSettings:
    """What the server was started with."""

    time_limit: float
    memory_limit: str | None
    threads: int | None
    notify: Notify

    def session(self) -> Session:
        """A new database in memory, with these limits."""
        session = Session(None, read_only=True, create=False, notify=self.notify)
        session.store.configure(self.memory_limit, self.threads)
        return session


@dataclass(frozen=True)
class Copy:
    """A snapshot in a database of its own, for one question at a time."""

    snapshot: Snapshot
    session: Session
    model: Model


@dataclass(eq=False)
class Snapshot:
    name: str
    network: Network
    origin: Origin
    order: Pairs = ()
    revision: int = field(default_factory=lambda: next(_revisions))
    """Tells it from every other snapshot."""
    _idle: list[tuple[Session, Model]] = field(default_factory=list)
    _remembered: dict[object, Any] = field(default_factory=dict)

    def borrow(self, settings: ServerSettings) -> Copy:
        """A copy that nobody is using. One that is not given back closes when it is let go."""
        try:
            return Copy(self, *self._idle.pop())
        except IndexError:
            session = settings.session()
            return Copy(self, session, Model(session, session.hold(self.name, self.network, self.order)))

    def give_back(self, copy: Copy) -> None:
        self._idle.append((copy.session, copy.model))

    def remembered[Value](self, key: object, work_out: Callable[[], Value]) -> Value:
        """What `work_out` returns, which is kept for as long as it is among the last few to be wanted."""
        try:
            value: Value = self._remembered.pop(key)
        except KeyError:
            value = work_out()
        self._remembered[key] = value
        for old in list(self._remembered)[:-_MOST_REMEMBERED]:
            self._remembered.pop(old, None)
        return value
