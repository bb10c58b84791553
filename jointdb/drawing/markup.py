"""Text for HTML and SVG: escaped, measured and cut to fit."""

import html
import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib.resources import files

from jointdb.text.magnitude import from_log
from jointdb.text.visible import printable


def escaped(text: str) -> str:
    r"""Text that is inert in an element or a quoted attribute, and that XML allows.

    >>> escaped("<b>\0")
    '&lt;b&gt;\\x00'
    """
    return html.escape(printable(text))


def asset(path: str) -> str:
    """A style sheet, script or page template, by its path in the package."""
    return files("jointdb").joinpath(path).read_text(encoding="utf-8")


def text_width(text: str, size: float) -> float:
    """A slight overestimate of the text's width in Helvetica, since the reader's font cannot be measured here."""
    return size * sum(map(_ems, text))


def fitted(text: str, size: float, width: float) -> str:
    """The text, with its middle left out if it is too wide: similar names mostly differ at one end.

    >>> fitted("short", 10, 60), fitted("temperature_of_bearing_12", 10, 60)
    ('short', 'temp…g_12')
    """
    return _shortened(printable(text), size, width, _ends, fewest=2)


def fitted_apart(texts: Sequence[str], size: float, width: float) -> list[str]:
    """Each text fitted, and no two alike: those that differ only in the middle show their middles instead.

    >>> fitted_apart(["pressure_at_inlet_of_the_pump", "pressure_at_outlet_of_the_pump", "flow"], 10, 90)
    ['pre…inlet_of_th…', 'pre…outlet_of_t…', 'flow']
    """
    labels = [fitted(text, size, width) for text in texts]
    for group in _alike(labels):
        whole = [printable(texts[at]) for at in group]
        shared = _shared_start(whole)
        for at, text in zip(group, whole, strict=True):
            labels[at] = _shortened(f"{text[:3]}…{text[shared:]}", size, width, _start, fewest=5)
    for group in _alike(labels):
        for number, at in enumerate(group, 1):
            labels[at] += f" ({number})"
    return labels


def _shared_start(texts: Sequence[str]) -> int:
    """How many characters they all begin with."""
    differing = (at for at, characters in enumerate(zip(*texts, strict=False)) if len(set(characters)) > 1)
    return next(differing, min(map(len, texts)))


def _alike(labels: Sequence[str]) -> list[list[int]]:
    places = defaultdict(list)
    for at, label in enumerate(labels):
        places[label].append(at)
    return [group for group in places.values() if len(group) > 1]


def _shortened(text: str, size: float, width: float, cut: Callable[[str, int], str], fewest: int) -> str:
    """The text, or what `cut` makes of as many of its characters as fit."""
    if text_width(text, size) <= width:
        return text
    kept = min(len(text), int(width / size * 4))
    while kept > fewest and text_width(cut(text, kept), size) > width:
        kept -= 1
    return cut(text, kept)


def _start(text: str, kept: int) -> str:
    return f"{text[:kept]}…"


def _ends(text: str, kept: int) -> str:
    return f"{text[: kept // 2]}…{text[kept // 2 - kept :]}"


def _ems(character: str) -> float:
    if character in " .,:;'!|()[]/\\-fijlrtI":
        return 0.34
    if character in "mwMW@%…":
        return 0.96
    if character.isascii():
        return 0.73 if character.isupper() else 0.58
    return 1.1 if unicodedata.east_asian_width(character) in "WF" else 0.75


def weight_text(log_value: float) -> str:
    """Six digits, which shows most tables just as they were typed.

    >>> weight_text(math.log(0.99999)), weight_text(math.log(1e-9)), weight_text(-11512.0)
    ('0.99999', '1e-9', '2.52e-5000')
    """
    return f"{math.exp(log_value):.6g}".replace("e-0", "e-") if abs(log_value) < 700 else from_log(log_value)


def brief_amount(amount: float) -> str:
    """A utility in about four digits, for a card.

    >>> [brief_amount(amount) for amount in (77.5, -0.00123456, 9876.5, -45678.0, 2.5e6, 1e30)]
    ['77.5', '-0.001235', '9,876', '-45.68k', '2.5M', '1e+30']
    """
    for unit, suffix, least in ((1e9, "B", 1e9), (1e6, "M", 1e6), (1e3, "k", 9999.5)):
        if least <= abs(amount) < 1e12:
            return f"{amount / unit:.4g}{suffix}"
    return f"{amount + 0.0:,.4g}"
