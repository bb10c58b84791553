"""Text for a terminal: safe, aligned, and coloured only where colour is wanted."""

import os
import sys
import threading
from collections.abc import Sequence
from typing import NamedTuple

import click

_EIGHTHS = " ▏▎▍▌▋▊▉"
_WIDEST_COLUMN = 60


class _Screen:
    """Standard error, whose last line may be a status that other output must clear first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._showing = False

    def status(self, text: str) -> None:
        with self._lock:
            if text or self._showing:
                click.echo(f"\r\x1b[K{text}", err=True, nl=False)
            self._showing = bool(text)


SCREEN = _Screen()


class Cell(NamedTuple):
    text: str
    right: bool = False
    colour: str | None = None


def notice(text: str) -> None:
    SCREEN.status("")
    click.echo(printable(text, lines=True), err=True)


def printable(text: str, lines: bool = False) -> str:
    r"""Text with its control characters spelled out, so that a name cannot drive the terminal.

    >>> printable("a\x1b[31mb")
    'a\\x1b[31mb'
    """
    if text.isprintable():
        return text
    kept = "\n\xa0" if lines else "\xa0"
    return "".join(c if c.isprintable() or c in kept else c.encode("unicode_escape").decode() for c in text)


def bar(share: float, width: int) -> str:
    """A bar that is `width` long for a share of 1."""
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return "#" * round(share * width)
    whole, part = divmod(round(share * width * 8), 8)
    return "█" * whole + _EIGHTHS[part].strip()


def styled(text: str, colour: str | None = None, bold: bool = False) -> str:
    if not text or not (colour or bold) or os.environ.get("NO_COLOR") or not sys.stdout.isatty():
        return text
    return click.style(text, fg=colour, bold=bold or None)


def grid(header: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> str:
    """Aligned columns under a bold header. One very long cell does not widen its column."""
    table = [[cell._replace(text=printable(cell.text)) for cell in row] for row in (header, *rows)]
    sizes = [[_width(cell.text) for cell in row] for row in table]
    widths = [min(max(column), _WIDEST_COLUMN) for column in zip(*sizes, strict=True)]
    lines: list[str] = []
    for row, row_sizes in zip(table, sizes, strict=True):
        parts = []
        for cell, size, width in zip(row, row_sizes, widths, strict=True):
            text, padding = styled(cell.text, cell.colour, bold=not lines), " " * (width - size)
            parts.append(padding + text if cell.right else text + padding)
        lines.append("  ".join(parts).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)
