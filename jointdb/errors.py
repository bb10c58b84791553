"""The errors that a user can cause, and the notices that do not stop the work."""

from collections.abc import Callable, Iterable, Sequence

Notify = Callable[[str], None]
"""Receives a notice: something the user should know, which is not an error."""

_MOST_PROBLEMS_SHOWN = 50


class JointDBError(Exception):
    """Base of every error that a user can cause. Its text gives the place, the finding and the remedy."""


class InputError(JointDBError):
    """A file, table or network is not valid. `problems` lists everything that was found."""

    def __init__(self, problems: str | Sequence[str]) -> None:
        self.problems = [problems] if isinstance(problems, str) else list(problems)
        lines = self.problems[:_MOST_PROBLEMS_SHOWN]
        if len(self.problems) > len(lines):
            lines.append(f"... and {len(self.problems) - len(lines):,} more problems.")
        super().__init__("\n".join(lines))


class QuestionError(JointDBError):
    """A question names something unknown, or makes no sense for its model."""


class ImpossibleEvidenceError(QuestionError):
    """The evidence has probability zero."""


class TooLargeError(JointDBError):
    """The input or the work is past a stated limit."""


class StoreError(JointDBError):
    """The store cannot be opened or changed as asked."""


class SQLError(JointDBError):
    """The user's own SQL failed."""


class UnknownNameError(QuestionError, KeyError):
    """A model, variable or state does not exist. Also a KeyError, so that mappings behave as mappings."""

    def __str__(self) -> str:
        return str(self.args[0])


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a message.

    >>> listing("abcd", most=2)
    'a, b and 2 more'
    """
    names = list(names)
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
