"""Printing results as a table, CSV or JSON."""

import csv
import io
import json
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import click

from jointdb.cli.terminal import SCREEN, Cell, bar, grid, printable, styled
from jointdb.errors import listing
from jointdb.formats.output import as_text
from jointdb.magnitude import digits, from_log
from jointdb.results import Marginals, Posterior, Row, Sensitivity
from jointdb.tasks.describe import Listing

_BAR_WIDTH = 24
_LONGEST_NUMBER = 24
_MOST_VARIABLES_ACROSS = 8

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the result.",
)


def show(result: Posterior | Marginals | Sensitivity | Listing, form: str) -> None:
    SCREEN.status("")
    if form == "json":
        emit(json.dumps(result.to_dict(), ensure_ascii=False) + "\n")
    elif form == "csv":
        columns, records = result.table()
        emit(csv_text([columns, *records]))
    elif isinstance(result, Listing):
        click.echo(_listing(result))
    else:
        click.echo(_bars(result))
        if result.log_evidence:
            what = "Probability" if result.log_evidence < 0 else "Total weight"
            click.echo(f"\n{what} of the evidence: {from_log(result.log_evidence)}")


def emit(text: str) -> None:
    """Output for programs: UTF-8 whatever the locale, with nothing stripped."""
    click.echo(text.encode(errors="replace"), nl=False)


def csv_text(records: Iterable[Sequence[Any]]) -> str:
    """CSV in which no cell is a spreadsheet formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for record in records:
        cells = (", ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in record)
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in cells])
    return buffer.getvalue()


def _bars(result: Posterior | Marginals | Sensitivity) -> str:
    if isinstance(result, Sensitivity):
        rows = [
            [Cell(name), Cell(_number(bits), right=True), _bar(bits / (result.entropy or 1))]
            for name, bits in result.bits.items()
        ]
        heading = (
            f"{printable(result.target)} has {result.entropy:.4f} bits of uncertainty. Observing a variable removes:"
        )
        return f"{heading}\n\n{grid([Cell('variable'), Cell('bits', right=True), Cell('')], rows)}"
    numbers = [Cell(name, right=True) for name in ["p", *["fraction", "weight"] * result.exact]] + [Cell("")]
    if isinstance(result, Marginals):
        rows = [
            [Cell("" if at else name), Cell(row.states[0]), *_numbers(row)]
            for name, posterior in result.posteriors.items()
            for at, row in enumerate(posterior.rows)
        ]
        return grid([Cell("variable"), Cell("state"), *numbers], rows)
    if len(result.variables) > max(_MOST_VARIABLES_ACROSS, len(result.rows)):
        return _downwards(result, numbers[:-1])
    rows = [[*map(Cell, row.states), *_numbers(row)] for row in result.rows]
    return grid([*map(Cell, result.variables), *numbers], rows)


def _downwards(result: Posterior, numbers: Sequence[Cell]) -> str:
    """A few rows over many variables, turned on their side. States that differ from the first row's stand out."""
    rows = [
        [Cell(name), *(Cell(state, colour=None if state == states[0] else "yellow") for state in states)]
        for name, *states in zip(result.variables, *(row.states for row in result.rows), strict=True)
    ]
    totals = [[Cell(cell.text) for cell in line] for line in zip(numbers, *map(_numbers, result.rows), strict=False)]
    return grid([Cell(""), *(Cell(f"#{rank}") for rank in range(1, len(result.rows) + 1))], totals + rows)


def _numbers(row: Row) -> list[Cell]:
    texts = [from_log(row.log_p), *(_abbreviated(n) for n in (row.fraction, row.weight) if n is not None)]
    return [*(Cell(text, right=True) for text in texts), _bar(row.p)]


def _bar(share: float) -> Cell:
    return Cell(bar(share, _BAR_WIDTH), colour="cyan")


def _number(value: float) -> str:
    return from_log(math.log(value)) if value > 0 else "0"


def _abbreviated(number: int | Fraction) -> str:
    """
    >>> _abbreviated(Fraction(86, 113)), _abbreviated(7**100)
    ('86/113', '323447...060001 (85 digits)')
    """
    parts = digits(number).split("/")
    return "/".join(p if len(p) <= _LONGEST_NUMBER else f"{p[:6]}...{p[-6:]} ({len(p):,} digits)" for p in parts)


def _listing(result: Listing) -> str:
    rows = [[_cell(value) for value in record] for record in result.records]
    right = [cell.right for cell in rows[0]] if rows else [False] * len(result.columns)
    table = grid([Cell(name, aligned) for name, aligned in zip(result.columns, right, strict=True)], rows)
    return f"{styled(printable(result.heading), bold=True)}\n\n{table}" if result.heading else table


def _cell(value: object) -> Cell:
    if isinstance(value, float):
        return Cell(_number(value), right=True)
    if isinstance(value, int):
        return Cell(f"{value:,}", right=True)
    return Cell(listing(value, 8) if isinstance(value, list) else str(value))
