"""Deciding what a column is: categories, amounts to be binned, or something to leave out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from jointdb.cases.states import MOST_STATES
from jointdb.learning.columns.survey import Survey
from jointdb.model.catalog import Variable
from jointdb.sql.cases.coding import CaseColumn

MOST_UNBINNED = 10
_MOST_STRAYS = 5
_FEWEST_IDENTIFIERS = 8
_MOST_SPARSE_VALUES = 20
_MOST_DATES = 12
_WORDS_IN_FREE_TEXT = 4

_IDENTIFIER_WORDS = frozenset({"id", "key", "uuid", "rowid", "rownames", "unnamed"})
_CODE_WORDS = _IDENTIFIER_WORDS | {"zip", "zipcode", "postcode", "postal", "postalcode", "plz", "fips", "code", "sku"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_DATE = re.compile(r"([0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4})([ T].*)?")
_DRESSED_NUMBER = re.compile(r"[-+(]?[$€£¥]? ?-?[0-9]+([,.' ][0-9]{2,3})*([,.][0-9]+)? ?[%$€£)]?")


class Use(StrEnum):
    CATEGORIES = "categories"
    BINNED = "binned"
    LEFT_OUT = "left out"
    COUNT = "count"


@dataclass(frozen=True)
class Ruling:
    use: Use
    reason: str = ""
    """What the column was taken for, where that is a judgement which the user may want to overrule."""


@dataclass(frozen=True)
class Kept:
    """A column that became a variable."""

    column: CaseColumn
    variable: Variable
    scale: tuple[float, ...] = ()
    """If its states are in order: a number for each."""
    is_binned: bool = False


_DRESSED = Ruling(Use.LEFT_OUT, "amounts that are not plain numbers; save them with no signs or separators")


def judge(column: CaseColumn, found: Survey) -> Ruling:
    if found.values <= 1:
        return Ruling(Use.LEFT_OUT, "one value only" if found.values else "empty")
    if column.declared and found.values <= min(found.cases / 2, MOST_STATES):
        return Ruling(Use.CATEGORIES)
    if found.numbers <= MOST_UNBINNED or not holds_numbers(found):
        return _judge_texts(found)
    if any(map(_DRESSED_NUMBER.fullmatch, strays(found))):  # As blanks, the few that reach 1,000 would be lost.
        return _DRESSED
    if _is_numbering(column.name, found):
        return Ruling(Use.LEFT_OUT, "an identifier")
    if not _holds_codes(column.name, found):
        return Ruling(Use.BINNED)
    return Ruling(Use.LEFT_OUT, "codes with too many values") if _too_varied(found) else Ruling(Use.CATEGORIES, "codes")


def holds_numbers(found: Survey) -> bool:
    """Whether it is a column of numbers, perhaps with a few words such as "unknown" among them."""
    return found.texts <= _MOST_STRAYS and found.numbers > found.texts


def strays(found: Survey) -> list[str]:
    """The words in a column of numbers."""
    return _filled(found)[: found.texts]


def _judge_texts(found: Survey) -> Ruling:
    cells = _filled(found)
    if not found.texts:
        return Ruling(Use.CATEGORIES)
    if found.values > _MOST_DATES and _mostly(map(_DATE.fullmatch, cells)):
        return Ruling(Use.LEFT_OUT, "dates; make a column of the year, month or age")
    if not _too_varied(found):
        return Ruling(Use.CATEGORIES)
    if _mostly(map(_DRESSED_NUMBER.fullmatch, strays(found))):
        return _DRESSED
    if _mostly(len(cell.split()) >= _WORDS_IN_FREE_TEXT for cell in cells):
        return Ruling(Use.LEFT_OUT, "free text")
    return Ruling(Use.LEFT_OUT, "an identifier" if found.values >= 0.9 * found.cases else "too many values")


def _too_varied(found: Survey) -> bool:
    """Whether its values repeat too seldom to learn from."""
    if found.values == found.cases:
        return found.values >= _FEWEST_IDENTIFIERS
    return found.values > MOST_STATES or (found.values > _MOST_SPARSE_VALUES and found.values > found.cases / 2)


def _is_numbering(name: str, found: Survey) -> bool:
    """Whole numbers, one for each case, that run on with few gaps or are headed like an identifier."""
    if found.fractions or found.numbers != found.cases:
        return False
    return found.highest - found.lowest < 1.5 * found.numbers or bool(_words(name) & _IDENTIFIER_WORDS)


def _holds_codes(name: str, found: Survey) -> bool:
    """Whole numbers that name things: by their heading, by leading zeros, or by looking like postcodes."""
    if found.fractions or found.lowest < 0:
        return False
    if _words(name) & _CODE_WORDS or (found.padded and found.highest >= 100):
        return True
    has_five_digits = found.lowest >= 10_000 and found.highest <= 99_999
    are_round = _mostly(cell.removesuffix(".0").endswith(("0", "5", "9")) for cell in _filled(found))
    return has_five_digits and not are_round and found.numbers <= min(found.cases / 4, MOST_STATES)


def _words(name: str) -> set[str]:
    """
    >>> sorted(_words("customerID zip_Code"))
    ['code', 'customer', 'id', 'zip']
    """
    return {word.lower() for word in _WORD.findall(name)}


def _filled(found: Survey) -> list[str]:
    return [cell for cell in map(str.strip, found.cells) if cell.lower() not in found.blanks]


def _mostly(findings: Iterable[object]) -> bool:
    truths = list(map(bool, findings))
    return sum(truths) > 0.7 * len(truths)
