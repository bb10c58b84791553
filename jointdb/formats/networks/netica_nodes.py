"""What the fields of one Netica node say: its kind, its states and its table."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from jointdb.errors import InputError, listing
from jointdb.formats.networks import blocks, declared
from jointdb.formats.networks.blocks import ESCAPED_STRING, Block
from jointdb.formats.networks.intervals import range_names, to_float
from jointdb.model import weights
from jointdb.model.table import States

_STATE_FIELDS = ("discrete", "states", "statetitles", "numstates", "levels")
_TABLE_FIELDS = ("parents", "delays", "probs", "functable", "equation")
_ITEM = re.compile(rf'((?:[^,"]++|{ESCAPED_STRING})*+),')
_CELL = re.compile(rf'{ESCAPED_STRING}|[^\s,()"]+')
_INNERMOST_LIST = re.compile(r"\(([^()]*+)\)")
_ESCAPE = re.compile(r"\\(?:(?P<byte>[0-9A-F]{2})|\n[ \t]*|(?P<other>.))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_UTF16_MARK = "\xff\xfe"


def read_node(block: Block) -> NeticaNode:
    """The node in a `node` block, or in a `param` block, which stands in for the far end of a disconnected link."""
    keyword, name = block.head.split(maxsplit=1)
    if "(" in name:
        raise InputError(
            f"{block.place}: {blocks.excerpt(name)} inherits its fields from a class; write them out in the node."
        )
    fields = blocks.attributes(block, "kind", "evidence", "value", "likelihood", *_STATE_FIELDS, *_TABLE_FIELDS)
    kind = fields.get("kind", "DISCONNECTED" if keyword == "param" else "NATURE").upper()
    return NeticaNode(block.place, name, blocks.excerpt(kind), fields)


@dataclass(frozen=True)
class NeticaNode:
    """`kind` is NATURE, DECISION, UTILITY, CONSTANT or DISCONNECTED. `fields` holds each value as it is written."""

    place: str
    name: str
    kind: str
    fields: dict[str, str]

    @property
    def has_finding(self) -> bool:
        return any(name in self.fields for name in ("evidence", "value", "likelihood"))

    @property
    def is_bare_input(self) -> bool:
        """It has no parents and no table, as where a finding is always entered. Netica weighs its states equally."""
        has_table = any(name in self.fields for name in ("probs", "functable", "equation"))
        return self.kind == "NATURE" and not has_table and not self.listed("parents")

    @property
    def is_temporal(self) -> bool:
        return any(to_float(delay) != 0 for delay in _CELL.findall(self.fields.get("delays", "")))

    @property
    def is_continuous(self) -> bool:
        return self.fields.get("discrete", "").upper() == "FALSE"

    @property
    def stated_size(self) -> int:
        """What `numstates` says, or 0."""
        if not re.fullmatch("[0-9]{1,18}", stated := self.fields.get("numstates", "0")):
            raise InputError(f"{self.place}: the numstates of {self.name} must be a whole number.")
        return int(stated)

    def listed(self, field: str) -> list[str]:
        """The items of a flat list. An empty one keeps its place, as in `statetitles = (, "High");`."""
        inside = self.fields.get(field, "").removeprefix("(").removesuffix(")")
        return [_text(item.strip()) for item in _ITEM.findall(f"{inside},")] if inside.strip() else []

    def states(self) -> list[str]:
        """Each state's name, or else its title, or else its range or level, or else what Netica shows: `state0`."""
        levels = self.listed("levels")
        names = self.listed("states")
        if "" in names:
            raise InputError(f"{self.place}: a state of {self.name} has no name; name it, or remove the extra comma.")
        if self.is_continuous and not (levels or names):
            raise InputError(f"{self.place}: {self.name} is a continuous node with no ranges; discretize it in Netica.")
        values = range_names(self.place, self.name, levels) if self.is_continuous and levels else levels
        namings = [naming for naming in (names or self.listed("statetitles"), values) if naming]
        sizes = {self.stated_size, *map(len, namings)} - {0}
        if len(sizes) > 1:
            found = " and ".join(map(str, sorted(sizes)))
            raise InputError(f"{self.place}: {self.name}'s fields give it {found} states; make them agree.")
        unnamed = [f"state{at}" for at in range(max(sizes, default=0))]
        states = [next(filter(None, choices)) for choices in zip(*namings, unnamed, strict=True)]
        # Titles and levels, unlike names, may repeat.
        return states if names or len(set(states)) == len(states) else unnamed

    def numbers(self, scope: States) -> list[str]:
        """The node's table, with the child varying fastest. Problems are raised without their place."""
        *parents, own = scope.values()
        rows = math.prod(map(len, parents))
        if self.kind == "UTILITY" and "functable" in self.fields:
            levels = dict(zip(self.listed("states"), self.listed("levels"), strict=False))  # If it is discrete.
            return [levels.get(result, result) for result in _CELL.findall(self.fields["functable"])]
        if "probs" in self.fields and self.kind != "UTILITY":
            return _probabilities(self.fields["probs"], rows, len(own))
        if "functable" in self.fields:
            results = _CELL.findall(self.fields["functable"])
            declared.check_count(results, rows, "results")
            names = {f"#{at}": at for at in range(len(own))} | {state: at for at, state in enumerate(own)}
            positions = {result: self._position(result, names, own) for result in dict.fromkeys(results)}
            return declared.certain_rows((positions[result] for result in results), len(own))
        if self.is_bare_input:
            return [f"1/{len(own)}"] * len(own)
        if "equation" in self.fields:
            raise InputError('it is given only by an equation; choose "Equation to Table" in Netica and save that')
        field = "functable" if self.kind == "UTILITY" else "probs"
        raise InputError(f'it has no "{field}"; fill in its table in Netica')

    def _position(self, result: str, names: dict[str, int], own: Sequence[str]) -> int:
        """The state that a `functable` gives by its value, its name or its number."""
        position = self._levels.position(to_float(result))
        if position is None:
            position = names.get(_text(result))
        if position is None:
            raise InputError(f'the result "{result[:40]}" is none of the states {listing(own)}; correct it')
        return position

    @cached_property
    def _levels(self) -> _Levels:
        return _Levels([to_float(level) for level in self.listed("levels")], self.is_continuous)


class _Levels:
    """From a value to the state that it falls in."""

    def __init__(self, levels: list[float], are_bounds: bool) -> None:
        self.exact = {} if are_bounds else {level: at for at, level in reversed(list(enumerate(levels)))}
        self.bounds = sorted(levels) if are_bounds else []
        self.falls = are_bounds and levels != self.bounds

    def position(self, value: float) -> int | None:
        if not (self.bounds and self.bounds[0] <= value <= self.bounds[-1]):
            return self.exact.get(value)
        last = len(self.bounds) - 2
        # A bound that is given twice is a range of one point, which comes before the range that starts there.
        rising = min(bisect_left(self.bounds, value), bisect_right(self.bounds, value) - 1, last)
        return last - rising if self.falls else rising


def _text(item: str) -> str:
    """A bare word, or a string on one line. Netica spells a byte as in `\\E9`, and text that needs it as UTF-16."""
    if not item.startswith('"'):
        return item
    text = _ESCAPE.sub(_unescaped, item[1:-1])
    if text.startswith(_UTF16_MARK):
        text = text.encode("latin-1", "replace").decode("utf-16", "replace")
    return " ".join(line.strip() for line in re.split(r"[\r\n\t]+", text)).strip()


def _unescaped(escape: re.Match[str]) -> str:
    if escape["byte"]:
        return chr(int(escape["byte"], 16))
    return _CONTROLS.get(escape["other"], escape["other"] or "")


def _probabilities(text: str, rows: int, width: int) -> list[str]:
    """The numbers of a nested or flat list. Old files leave out the last of each row, and `#2` is a certain state."""
    numbers = declared.split_numbers(text)
    if "#" in text:
        certain = {f"#{at}": at for at in range(width)}
        if len(numbers) + (width - 1) * sum(word in certain for word in numbers) != rows * width:
            return numbers
        listed = [declared.certain_rows([certain[word]], width) if word in certain else [word] for word in numbers]
        return [number for row in listed for number in row]
    if len(numbers) >= rows * width:
        return numbers
    if text.count("(") > 1:
        listed = [declared.split_numbers(row) for row in _INNERMOST_LIST.findall(text)]
    elif len(numbers) == rows * (width - 1):
        listed = [numbers[row * (width - 1) : (row + 1) * (width - 1)] for row in range(rows)]
    else:
        return numbers
    lengths = list(map(len, listed))
    if len(listed) != rows or sum(lengths) != len(numbers) or set(lengths) - {width - 1, width}:
        return numbers
    return [number for row in listed for number in (row if len(row) == width else [*row, _remainder(row)])]


def _remainder(numbers: Sequence[str]) -> str:
    """What some probabilities leave of 1. If they leave less than nothing, the check of the totals says so."""
    try:
        rest = Fraction(1) - sum(Fraction(weights.parse(text)) for text in numbers)
        return weights.from_fraction(rest) if rest > 0 else weights.ZERO
    except weights.NumberError as error:
        raise InputError(str(error)) from None
