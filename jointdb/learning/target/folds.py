"""The cases for each trial: a fit to most of them that is judged on the rest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jointdb.engines.protocol import Engine
from jointdb.sql.cases.coding import code_columns, words
from jointdb.sql.text import double

PARTS = 4
_FEWEST_TO_HOLD_OUT = 2 * PARTS
_MOST_TO_HOLD_OUT_IN_TURN = 5_000
_MOST_CELLS = 3_000_000
_FEWEST_SAMPLED = 10_000
_MOST_CHECKED = 5_000


@dataclass(frozen=True)
class Folds:
    """A table with a row (`slot`) for each distinct case in each `trial`.

    It has the codes, the target's state `y` from 0, and how many such cases the trial fits (`n`) and judges on
    (`held`). The last trial holds nothing out, and gives the model.
    """

    engine: Engine
    table: str
    trials: int
    rows: int
    """In each trial."""
    total: float
    classes: int

    @property
    def checked(self) -> str:
        """SQL for how many of a row's cases the finished network is checked on: an even share of the last trial's."""
        step = self.trials * max(1, math.ceil(self.rows / _MOST_CHECKED))
        return f"CASE WHEN (slot - {self.trials}) % {step} = {self.trials - 1} THEN n ELSE 0e0 END"

    def exact(self, term: str) -> str:
        """A term of a sum over the cases, rounded so that the order of adding cannot matter."""
        return on_a_grid(term, 1_000 * max(self.total, 1))


def on_a_grid(term: str, largest_sum: float) -> str:
    """Adding a large number and taking it away drops the low bits, after which no sum of such terms is rounded."""
    large = double(1.5 * 2.0 ** math.ceil(math.log2(largest_sum) + 1))
    return f"(({term}) + {large} - {large})"


def make_folds(engine: Engine, coded: str, sizes: Mapping[int, int], target: int, seed: int) -> Folds:
    """Deal the cases of each class out to the parts in turn, in an order that follows from what they hold.

    A row that stands for many cases is shared among the parts. Of a very large table, only a sample is dealt.
    """
    labelled = f"(SELECT * FROM {coded} WHERE f{target} > 0 AND n > 0) AS labelled"
    [(rows, total)] = engine.fetch(f"SELECT count(*), coalesce(sum(n), 0e0) FROM {labelled}")
    luck = f"md5(concat_ws(' ', '{seed}', {', '.join(words(sizes))}))"
    codes = code_columns(sorted(sizes))
    window = f"OVER (ORDER BY f{target}, {luck} ROWS UNBOUNDED PRECEDING)"
    dealt = f"SELECT n, sum(n) {window} AS so_far, {codes} FROM {labelled}"
    if rows > (most := max(_MOST_CELLS // len(sizes), _FEWEST_SAMPLED)):
        share = double(most / total)
        dealt = (
            f"SELECT floor(so_far * {share}) - floor((so_far - n) * {share}) + 0e0 AS n, "
            f"floor(so_far * {share}) + 0e0 AS so_far, {codes} FROM ({dealt}) AS every_case"
        )
        rows = total = most
    held = [*(f"{_in_part('so_far', part)} - {_in_part('(so_far - n)', part)}" for part in _held_parts(total)), "0e0"]
    spread = engine.dialect.spread({"trial": list(map(str, range(len(held)))), "held": held})
    table = engine.keep(
        f"SELECT CAST(place * {len(held)} + trial AS INTEGER) AS slot, trial, f{target} - 1 AS y, "
        f"greatest(n - held, 0e0) AS n, held, {codes} FROM (SELECT *, {spread} FROM "
        f"(SELECT *, row_number() OVER (ORDER BY so_far) AS place FROM ({dealt}) AS dealt WHERE n > 0) AS placed"
        ") AS repeated"
    )
    return Folds(engine, table, len(held), rows, total, sizes[target])


def _held_parts(total: float) -> Sequence[int]:
    """The parts that are held out, each by one trial."""
    if total < _FEWEST_TO_HOLD_OUT:
        return []
    return range(PARTS if total < _MOST_TO_HOLD_OUT_IN_TURN else 1)


def _in_part(cases: str, part: int) -> str:
    """How many of the first so many cases are dealt to a part."""
    return f"(floor({cases} / {PARTS}) + least(greatest({cases} % {PARTS} - {part}, 0e0), 1e0))"
