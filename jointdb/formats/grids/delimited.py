"""From CSV and its relatives to a grid."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from jointdb.errors import InputError
from jointdb.formats.grids.grid import Grid, check_shape, make_grid
from jointdb.formats.io.output import from_text
from jointdb.formats.tables.clutter import find_header, is_comment

_DELIMITERS = "\t;,|"
_SEP_LINE = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t]*(?=[\r\n])', re.I)
_EXPORTED = re.compile(r"""(?:# jointdb: [\w -]+\r?\n){0,2}(?:(?:"[^"]*+")++|[^",\n]*+),""")
"""The marks, and a comma after the next cell. Names in such a table may hold the other delimiters unquoted."""
_DECIMAL_COMMA = re.compile(r"[0-9]+,[0-9]+(?:[eE][+-]?[0-9]+)? ?%?")
_OPEN_FORMULA = re.compile(r"(?:p|pr|prob) ?\([^()]{1,1000}", re.I)
_SAMPLE_CHARACTERS = 2**18
_SAMPLE_ROWS = 100
_END = "\0"


@dataclass(frozen=True)
class FileStart:
    """How a delimited file begins."""

    delimiter: str
    header: tuple[str, ...]
    """One name for each field of the header's line, blank ones included. Empty if the file is."""
    skip: int
    """The lines before the first row of data: the header, and any `sep=` line, titles and comments above it."""


def sniff(text: str, known: Collection[str] = (), source: str = "The file") -> FileStart:
    """The delimiter and the header, from a file's first lines. `known` names help to tell the header from titles.

    >>> sniff("Monday's patients\\n\\nid;Cold\\n1;Yes\\n")
    FileStart(delimiter=';', header=('id', 'Cold'), skip=3)
    """
    text, delimiter = _prepare(text)
    records = [record for record in islice(_records(text, delimiter, source), _SAMPLE_ROWS) if any(record[1])]
    if not records:
        return FileStart(delimiter, (), 0)
    width = max(len(cells) for _, cells in records)
    rows = [(*cells, *[""] * (width - len(cells))) for _, cells in records]
    line, header = records[find_header(rows, known)]
    if _lacks_index_heading([cells for _, cells in records]):
        line, header = records[0][0], ("", *records[0][1])
    return FileStart(delimiter, header, line)


def read_grid(text: str, source: str, name: str | None) -> Grid:
    """The grid in delimited text."""
    text, delimiter = _prepare(text.replace("\r\r\n", "\n"))
    lines = max(text.count("\n"), text.count("\r"))
    check_shape(source, lines, lines + text.count(delimiter))
    # An open quote swallows the rest of the file without complaint, so a last line shows whether one did.
    *rows, last = (cells for _, cells in _records(f"{text}\n{_END}", delimiter, source))
    if last != (_END,):
        raise InputError(f'{source}, row {len(rows) + 1}: a quote (") opens and never closes; close or remove it.')
    if delimiter == ",":
        rows[:_SAMPLE_ROWS] = map(
            _with_whole_formulas, rows[:_SAMPLE_ROWS], [*rows[1 : _SAMPLE_ROWS + 1], ()], strict=False
        )
    if _lacks_index_heading([row for row in rows if row]):
        rows[0] = ("", *rows[0])
    return make_grid(source, name, rows, delimiter)


def _prepare(text: str) -> tuple[str, str]:
    """The text with any `sep=` line emptied, and its delimiter."""
    if declared := _SEP_LINE.match(text):
        return text[declared.end() :], declared[1]
    sample = text[:_SAMPLE_CHARACTERS]
    if sample.startswith("# jointdb:") and _EXPORTED.match(sample):
        return text, ","
    scores = {delimiter: _score(sample, delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    return text, best if scores[best] else ","


def _score(sample: str, delimiter: str) -> int:
    """How many rows the delimiter splits to the same width, plus how many it leaves with no other delimiter in them."""
    try:
        records = [cells for _, cells in islice(_records(sample, delimiter, ""), _SAMPLE_ROWS) if any(cells)]
    except InputError:
        return 0
    records = [cells for cells in records if not is_comment(cells)] or records
    split = [cells for cells in records if len(cells) > 1]
    if len(split) == 1 and len(records) > 2:
        return 0
    rivals = set(_DELIMITERS) - {delimiter, "|"}
    clean = sum(all(rivals.isdisjoint(cell) or _DECIMAL_COMMA.fullmatch(cell) for cell in cells) for cells in split)
    return clean + max(Counter(map(len, split)).values(), default=0)


def _records(text: str, delimiter: str, source: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each record's last line, and its cells."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != " ")
    guarded = "'" in text
    try:
        for record in reader:
            cells = map(str.strip, record)
            yield reader.line_num, tuple(map(from_text, cells) if guarded else cells)
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}: {error}; look for a quote that never closes.") from None


def _with_whole_formulas(row: tuple[str, ...], below: tuple[str, ...]) -> tuple[str, ...]:
    """A header with any `P(X | A, B)` that was typed without quotes in one cell, if it then fits the row below."""
    if len(row) <= len(below):
        return row
    cells: list[str] = []
    for cell in row:
        if cells and _OPEN_FORMULA.fullmatch(cells[-1]):
            cells[-1] += f", {cell}"
        else:
            cells.append(cell)
    return tuple(cells) if len(cells) == len(below) else row


def _lacks_index_heading(rows: list[tuple[str, ...]]) -> bool:
    """R's `write.table` numbers the rows, and gives that column no heading at all."""
    return len(rows) > 1 and all(
        len(row) == len(rows[0]) + 1 and row[0] == str(number) and row[-1] for number, row in enumerate(rows[1:], 1)
    )
