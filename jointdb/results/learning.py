"""What `learn` did with each column, and what it found."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

from jointdb.drawing.sheets import Sheet, of_records
from jointdb.errors import listing
from jointdb.results.result import Result

_NO_CAUSES = (
    "An edge shows dependence, not cause: a common cause that is not in the table would give the same edge. "
    "Trust an intervention only as far as you know the arrows to be right."
)
_ONLY_PREDICTS = "The edges serve the prediction. They do not show what causes what, so do not intervene on this model."


@dataclass(frozen=True)
class ColumnUse:
    column: str
    use: str
    """One of "categories", "binned", "count" and "left out"."""
    states: int | None
    note: str


@dataclass(frozen=True)
class Estimate:
    """How well the target is predicted in cases that were held out of the fit."""

    target: str
    cases: float
    accuracy: float
    log_loss: float
    baseline_log_loss: float
    """That of always predicting the target's prior."""


@dataclass(frozen=True)
class LearnReport(Result):
    columns: Sequence[ColumnUse]
    edges: int
    held_out: Estimate | None = None
    """With a target."""
    bic: float | None = None
    """With no target."""
    undecided: Sequence[tuple[str, str]] = ()
    """With no target: the edges that could point the other way and fit just as well."""

    @classmethod
    def from_dict(cls, facts: Mapping[str, Any]) -> LearnReport:
        return cls(
            [ColumnUse(**column) for column in facts["columns"]],
            facts["edges"],
            Estimate(**facts["held_out"]) if facts["held_out"] else None,
            facts["bic"],
            [(parent, child) for parent, child in facts["undecided"]],
        )

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "undecided": [list(edge) for edge in self.undecided]}

    def table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        return ["column", "use", "states", "note"], list(map(astuple, self.columns))

    def sheets(self, most: int | None = None) -> list[Sheet]:
        columns, records = self.table()
        sheet = of_records(columns, records[:most], total=len(records), counts=True)
        return [replace(sheet, footing="\n".join(self._findings()))]

    def _findings(self) -> list[str]:
        if self.bic is None:
            return [self._estimate(), _ONLY_PREDICTS]
        lines = [f"Edges: {self.edges:,}. BIC: {self.bic:,.2f}."]
        if self.undecided:
            edges = listing(f"{parent} -> {child}" for parent, child in self.undecided)
            lines.append(f"The data do not decide the direction of {edges}.")
        return [*lines, _NO_CAUSES]

    def _estimate(self) -> str:
        if (found := self.held_out) is None:
            return "There are too few cases to hold any out, so the accuracy is unknown."
        return (
            f"On {found.cases:,.0f} held-out cases, {found.target} is predicted with accuracy {found.accuracy:.4f} and "
            f"log loss {found.log_loss:.4f} (its prior alone: {found.baseline_log_loss:.4f})."
        )
