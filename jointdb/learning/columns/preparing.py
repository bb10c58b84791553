"""Making variables of a raw table's columns."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from jointdb.cases.distinct import Distinct, UnknownStatesError, distinct_cases, weight_sql
from jointdb.cases.states import MOST_STATES, states_of
from jointdb.cases.table import CaseTable
from jointdb.errors import ArgumentError, InputError, TooLargeError, listing, option
from jointdb.formats.io.output import from_text
from jointdb.learning.columns import bins as binning
from jointdb.learning.columns import telling
from jointdb.learning.columns.survey import MOST_LISTED, Survey, finite, survey
from jointdb.learning.columns.uses import MOST_UNBINNED, Kept, Ruling, Use, holds_numbers, judge, strays
from jointdb.model import ranges
from jointdb.model.catalog import Variable
from jointdb.results.learning import ColumnUse
from jointdb.sql.cases.coding import BLANKS, FOLDED_BLANKS, CaseColumn, Holds, code
from jointdb.text import names
from jointdb.text.values import number_in

_FIRST_ROWS = (10_000, 100_000)
"""The rows to guess every state from, and then those for a second guess."""


@dataclass(frozen=True)
class Choices:
    """What the user said about the columns."""

    target: str | None = None
    count: str | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    bins: Mapping[str, object] = field(default_factory=dict)
    not_blank: Sequence[str] = ()


@dataclass(frozen=True)
class Prepared:
    kept: Sequence[Kept]
    distinct: Distinct
    """Its columns are numbered as `kept` is."""
    target: str | None
    uses: Sequence[ColumnUse]
    notices: Sequence[str]


BinCount = Callable[[str, str, float, int], int]
"""How many bins a column gets, from the target's name, its own, its cases and the number of the target's states."""


def named_columns(cases: CaseTable) -> dict[str, CaseColumn]:
    """The columns that have a heading, by the name that their variable would have."""
    headed = [(from_text(column.name).strip(), column) for column in cases.columns]
    if repeated := [name for name, times in Counter(name for name, _ in headed if name).items() if times > 1]:
        raise InputError(f"{cases.label} has several columns called {listing(repeated)}; give each its own name.")
    return {name: column for name, column in headed if name}


def prepare(cases: CaseTable, choices: Choices, bin_count: BinCount) -> Prepared:
    """Two scans of the cases, and one more if any column is binned; but only one if the first rows show every state."""
    preparing = _Preparing(cases, choices, bin_count)
    for rows in _FIRST_ROWS if cases.dialect.ordered else ():
        surveys = preparing.survey(cases.head(rows))
        if all(found.rows < rows for found in surveys.values()):
            return preparing.prepared(surveys)
        if not all(preparing.is_settled(name, found) for name, found in surveys.items()):
            break
        with suppress(UnknownStatesError):
            return preparing.prepared(surveys, guessed=True)
    return preparing.prepared(preparing.survey(cases))


class _Preparing:
    def __init__(self, cases: CaseTable, choices: Choices, bin_count: BinCount) -> None:
        self.cases, self.bin_count = cases, bin_count
        self.columns = columns = named_columns(cases)

        def spelled(name: str | None) -> str | None:
            return None if name is None else names.resolve(name, columns, cases.label, "column")

        self.target, count = spelled(choices.target), spelled(choices.count)
        self.wishes = binning.wishes(choices.bins, columns, cases.label, "column")
        ignore, categorical = set(map(spelled, choices.ignore)), set(map(spelled, choices.categorical))
        self.told = _told(self.target, count, ignore, categorical, self.wishes)
        self.count = columns[count] if count else None
        self.weight = weight_sql(self.count, cases.dialect)
        self.blanks = _blanks(choices.not_blank)

    def survey(self, cases: CaseTable) -> dict[str, Survey]:
        """Of the columns that may become variables."""
        told = self.told
        wanted = {name: column for name, column in self.columns.items() if name not in told or _is_kept(told[name])}
        return survey(cases, wanted, self.weight, self.blanks) if wanted else {}

    def is_settled(self, name: str, found: Survey) -> bool:
        """Whether a column is one of categories, and would stay so with any more cases of the same states."""
        states = len(self.columns[name].declared) or found.values
        return self._ruling(name, found).use is Use.CATEGORIES and 0 < states <= min(found.cases / 2, MOST_STATES)

    def prepared(self, surveys: Mapping[str, Survey], guessed: bool = False) -> Prepared:
        rulings = self.told | {name: self._ruling(name, found) for name, found in surveys.items()}
        rulings = {name: rulings[name] for name in self.columns}
        _check(self.cases.label, rulings, surveys, self.target)
        kept = self._variables(rulings, surveys)
        distinct = _counted(self.cases, list(kept.values()), self.count, guessed)
        by_code = distinct.cases_by_code()
        notes = {
            name: telling.notes(kept[name], surveys[name], by_code[at], distinct.total) for at, name in enumerate(kept)
        }
        uses = [telling.use(name, ruling, kept.get(name), notes.get(name, [])) for name, ruling in rulings.items()]
        judged = {name: ruling for name, ruling in rulings.items() if name not in self.told}
        return Prepared(
            list(kept.values()), distinct, self.target, uses, telling.notices(self.cases, judged, surveys, kept)
        )

    def _ruling(self, name: str, found: Survey) -> Ruling:
        return self.told.get(name) or judge(self.columns[name], found)

    def _variables(self, rulings: Mapping[str, Ruling], surveys: Mapping[str, Survey]) -> dict[str, Kept]:
        """In the order of the columns."""
        cases, columns, target, wishes = self.cases, self.columns, self.target, self.wishes
        kept = {
            name: _as_categories(name, columns[name], surveys[name])
            for name, ruling in rulings.items()
            if ruling.use is Use.CATEGORIES
        }
        amounts = [name for name, ruling in rulings.items() if ruling.use is Use.BINNED]
        by_quantiles = {name: wishes.get(name, binning.USUAL_BINS) for name in amounts if target in (None, name)}
        kept |= _as_ranges(cases, columns, by_quantiles, self.weight, None)
        if target is not None:
            aim = kept[target]
            against_target = {
                name: wishes.get(name) or self.bin_count(target, name, surveys[name].cases, len(aim.variable.states))
                for name in amounts
                if name != target
            }
            target_code = code(aim.column, aim.variable, cases.dialect)
            kept |= _as_ranges(cases, columns, against_target, self.weight, target_code)
        return {name: kept[name] for name in columns if name in kept}


def _counted(cases: CaseTable, kept: Sequence[Kept], count: CaseColumn | None, guessed: bool) -> Distinct:
    """The distinct cases. Each number is read once, and not again for every range that it is compared with."""
    columns, numbers = [each.column for each in kept], []
    for at, each in enumerate(kept):
        if each.is_binned:
            columns[at] = replace(each.column, sql=f"jointdb_number_{at}")
            numbers.append(f"{each.column.sql} AS {columns[at].sql}")
    if numbers:
        cases = replace(cases, source=f"(SELECT *, {', '.join(numbers)} FROM {cases.source}) AS with_numbers")
    observed = {at: (columns[at], each.variable) for at, each in enumerate(kept)}
    return distinct_cases(cases, observed, count, guessed=guessed)


def _blanks(not_blank: Sequence[str]) -> list[str]:
    """The cells, in lower case, that are read as blanks."""
    states = {word.lower() for word in not_blank}
    if not states <= set(filter(None, FOLDED_BLANKS)):
        raise ArgumentError(f"{option('not_blank')} takes a word for a blank: {listing(filter(None, BLANKS))}.")
    return [word for word in FOLDED_BLANKS if word not in states]


def _is_kept(ruling: Ruling) -> bool:
    return ruling.use in (Use.CATEGORIES, Use.BINNED)


def _told(
    target: str | None,
    count: str | None,
    ignore: Collection[str | None],
    categorical: Collection[str | None],
    binned: Collection[str],
) -> dict[str, Ruling]:
    """The rulings that the user gave. No column may have two."""
    given: dict[str, tuple[Collection[str | None], Ruling]] = {
        "count": ([count], Ruling(Use.COUNT)),
        "ignore": (ignore, Ruling(Use.LEFT_OUT, "as asked")),
        "categorical": (categorical, Ruling(Use.CATEGORIES)),
        "bins": (binned, Ruling(Use.BINNED)),
    }
    told: dict[str, Ruling] = {}
    keyword_of: dict[str, str] = {}
    for keyword, (listed, ruling) in given.items():
        for name in filter(None, listed):
            other = "target" if name == target and not _is_kept(ruling) else keyword_of.get(name)
            if other:
                raise InputError(f"{name} is in both {option(other)} and {option(keyword)}; remove it from one.")
            told[name], keyword_of[name] = ruling, keyword
    return told


def _check(label: str, rulings: Mapping[str, Ruling], surveys: Mapping[str, Survey], target: str | None) -> None:
    if surveys and not any(found.cases for found in surveys.values()):
        raise InputError(f"{label} holds no cases.")
    if target is not None and not (_is_kept(rulings[target]) and surveys[target].cases):
        reason = rulings[target].reason or "empty"
        raise InputError(f"{label}: {target} cannot be predicted ({reason}). Check {option('target')}.")
    if not any(map(_is_kept, rulings.values())):
        reasons = listing(f"{name} ({ruling.reason or ruling.use})" for name, ruling in rulings.items())
        raise InputError(f"{label} has no column to learn from: {reasons}. To keep one, use {option('categorical')}.")
    for name, found in surveys.items():
        if _is_kept(rulings[name]) and not found.values:
            raise InputError(f"{label}: {name} is empty; leave it out with {option('ignore', name)}.")
        if rulings[name].use is Use.BINNED and not holds_numbers(found):
            raise InputError(f'{label}: {name} holds text such as "{strays(found)[0]}", so it cannot be binned.')
        if rulings[name].use is Use.CATEGORIES and (found.values > MOST_STATES or len(found.cells) == MOST_LISTED):
            raise TooLargeError(f"{label}: {name} has over {MOST_STATES:,} different values; group them first.")


def _as_categories(name: str, column: CaseColumn, surveyed: Survey) -> Kept:
    found = states_of(column, surveyed.cells, surveyed.blanks)
    states = found.states
    numbers = [float(number) for number in map(number_in, states) if number is not None and abs(number) < 1e300]
    if intervals := ranges.ranges_of(states):
        return Kept(found.column, Variable(name, tuple(intervals), name), tuple(map(float, range(len(states)))))
    if len(numbers) == len(states) <= MOST_UNBINNED and numbers == sorted(numbers):
        return Kept(found.column, Variable(name, states, name), tuple(numbers))
    if column.ordered:
        return Kept(column, Variable(name, states, name), tuple(map(float, range(len(states)))))
    return Kept(found.column, Variable(name, states, name))


def _as_ranges(
    cases: CaseTable,
    columns: Mapping[str, CaseColumn],
    wanted: Mapping[str, binning.Wish],
    weight: str,
    target_code: str | None,
) -> dict[str, Kept]:
    kept = {}
    for name, bins in binning.cut(cases, columns, wanted, weight, target_code).items():
        number = columns[name].number(cases.dialect)
        as_number = CaseColumn(name, f"(CASE WHEN {finite(number)} THEN {number} END)", Holds.OTHER, "DOUBLE")
        kept[name] = Kept(as_number, Variable(name, bins.states, name), bins.centres, is_binned=True)
    return kept
