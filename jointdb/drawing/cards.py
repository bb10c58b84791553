"""One variable as a card in SVG: its name over a bar for each state.

A card's `Frame` depends on the model alone, and its `Face` on the answer. So the live page can swap faces, and no
card changes its size or its place.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jointdb.drawing.content import ROLE_WORDS, Node
from jointdb.drawing.markup import escaped, fitted, fitted_apart, text_width
from jointdb.errors import listing
from jointdb.text.magnitude import from_log

_MOST_LINES = 7
_PAD = 8
_HEAD = 23
_LINE = 17
_FOOT = 9
_BAR = 60
_NUMBER = 42
_LONGEST_NUMBER = len("1.00e-9")
_WORTH = 112
_TAG = 68
_CORNER = 8
_WIDEST_TITLE = 220
_WIDEST_STATE = 110
# The sizes that graph.css gives the fonts. A title is bold, and so measured as larger.
_TITLE_FONT = 14
_FONT = 12
_HEAT_STEPS = (0.02, 0.1, 0.3)


@dataclass(frozen=True)
class Card:
    """SVG elements drawn from the origin, and the classes of the group that is to hold them."""

    name: str
    classes: str
    width: float
    height: float
    body: str


@dataclass(frozen=True)
class Frame:
    title: str
    labels: Sequence[str]
    """Each state's name, shortened to fit."""
    width: int
    left: int
    """Where the bars start."""
    length: int
    """The length of a full bar. A decision has none."""


class Line(NamedTuple):
    state: int | None
    """None for the line that the least probable states share."""
    label: str
    classes: str
    number: str
    squeeze: int | None
    """The width to squeeze the number into, if it is too long for its place."""


class Face(NamedTuple):
    classes: str
    tag: str
    lines: Sequence[Line]
    bars: str
    """The data of one path for all the bars, which keeps a page of a thousand cards light. Likewise `marks`."""
    marks: str


def variable_cards(nodes: Sequence[Node], bars: bool) -> list[Card]:
    """Cards with bars, or else with just the states' names."""
    return list(map(_with_bars if bars else _with_names, nodes, frames(nodes), strict=True))


def table_card(name: str) -> Card:
    """A small label that stands for a joint table or a potential."""
    title = fitted(name, _FONT, _WIDEST_TITLE)
    width = math.ceil(text_width(title, _FONT)) + 3 * _PAD
    body = f'<rect width="{width}" height="22" rx="11"/><text x="{width / 2}" y="15">{escaped(title)}</text>'
    return Card(name, "factor", width, 22, body)


def utility_card(name: str) -> Card:
    title = fitted(name, _TITLE_FONT, _WIDEST_TITLE)
    width, height, point = math.ceil(_title_width(title)) + 48, 36, 14
    corners = (
        f"0,{height / 2} {point},0 {width - point},0 {width},{height / 2} {width - point},{height} {point},{height}"
    )
    body = (
        f'<rect width="{width}" height="{height}"/><polygon points="{corners}"/>'
        f'<text class="name" x="{width / 2}" y="22.5">{escaped(title)}</text>'
    )
    return Card(name, "factor utility", width, height, body)


def frames(nodes: Sequence[Node]) -> list[Frame]:
    titles = fitted_apart([node.name for node in nodes], _TITLE_FONT, _WIDEST_TITLE)
    return list(map(_frame, nodes, titles, strict=True))


def _frame(node: Node, title: str) -> Frame:
    labels = fitted_apart(node.states, _FONT, _WIDEST_STATE)
    possible = [*labels, _others(node)] if len(labels) > _MOST_LINES else labels
    left = _PAD + math.ceil(max(text_width(label, _FONT) for label in possible)) + 5
    if node.is_decision:
        return Frame(title, labels, math.ceil(max(_title_width(title), left + _WORTH + _PAD)), left, 0)
    right = 6 + _NUMBER + 4
    width = math.ceil(max(_title_width(title), left + _BAR + right))
    return Frame(title, labels, width, left, width - left - right)


def face(node: Node, frame: Frame) -> Face:
    """What a card shows of an answer. With no probabilities yet, it has the states' names and empty bars."""
    if node.is_decision:
        return _decision_face(node, frame)
    lines, bars, marks = [], "", ""
    for at, group in enumerate(_grouped_states(node)):
        top, number = _top(at), ""
        if node.log_posterior:
            log_p = _log_sum(node.log_posterior, group)
            number = from_log(log_p)
            bars += f"M{frame.left} {top}h{frame.length * math.exp(log_p):.1f}v9H{frame.left}z"
        if node.log_prior:
            marks += f"M{frame.left + frame.length * math.exp(_log_sum(node.log_prior, group)):.1f} {top - 2}v13"
        lines.append(_line(node, frame, group, number, _NUMBER if len(number) > _LONGEST_NUMBER else None))
    return Face(f"node {node.role or _heat(node)}".strip(), ROLE_WORDS.get(node.role, ""), lines, bars, marks)


def _decision_face(node: Node, frame: Frame) -> Face:
    """Each option's expected utility. In place of bars, a band lies behind each option that is ever the best."""
    lines, bands, best = [], "", _best_options(node)
    for at, group in enumerate(_grouped_states(node)):
        number = node.worth[group[0]] if node.worth and len(group) == 1 else ""
        lines.append(_line(node, frame, group, number, _WORTH if text_width(number, _FONT) > _WORTH else None))
        if best.intersection(group):
            bands += f"M4 {_top(at) - 3}h{frame.width - 8}v15H4z"
    role, tag = node.role, ROLE_WORDS.get(node.role, "")
    if not role and node.situations > 1:
        role, tag = "depends", "it depends"
    return Face(f"node decision {role}".strip(), tag, lines, bands, "")


def _best_options(node: Node) -> set[int]:
    return {choice.best for choice in node.choices} if node.held is None else {node.held}


def _line(node: Node, frame: Frame, group: Sequence[int], number: str, squeeze: int | None) -> Line:
    if len(group) > 1:
        return Line(None, _others(node), "state rest", number, squeeze)
    return Line(group[0], frame.labels[group[0]], _state_classes(node, group[0]), number, squeeze)


def _heat(node: Node) -> str:
    moved = node.moved
    steps = sum(moved >= step for step in _HEAT_STEPS)
    return f"moved-{steps}" if steps else ""


def _state_classes(node: Node, state: int) -> str:
    if state == node.held:
        return "state held"
    return "state out" if state in node.ruled_out else "state"


def _grouped_states(node: Node) -> list[list[int]]:
    """The states of each line: one each, in order. Where there are too many, the least probable share the last."""
    states = range(len(node.states))
    if len(states) <= _MOST_LINES:
        return [[state] for state in states]

    best = _best_options(node)

    def unlikeliness(state: int) -> list[float]:
        return [state not in best, *(-round(logs[state], 9) for logs in (node.log_posterior, node.log_prior) if logs)]

    shown = set(node.listed).intersection(states)
    if len(shown) != _MOST_LINES - 1 or node.held not in (None, *shown):
        shown = set(sorted(states, key=unlikeliness)[: _MOST_LINES - 1])
    return [*([state] for state in sorted(shown)), [state for state in states if state not in shown]]


def _others(node: Node) -> str:
    return f"{len(node.states) - _MOST_LINES + 1:,} others"


def _log_sum(logs: Sequence[float], states: Sequence[int]) -> float:
    if len(states) == 1:
        return logs[states[0]]
    top = max(logs[state] for state in states)
    return top if top == -math.inf else top + math.log(sum(math.exp(logs[state] - top) for state in states))


def _top(line: int) -> int:
    return _HEAD + 7 + line * _LINE


def _title_width(title: str) -> float:
    return text_width(title, _TITLE_FONT) + 2 * _PAD


def _with_bars(node: Node, frame: Frame) -> Card:
    shown = face(node, frame)
    tops = list(map(_top, range(len(shown.lines))))
    tracks = "".join(f"M{frame.left} {top}h{frame.length}v9H{frame.left}z" for top in tops if frame.length)
    numbers_at = frame.width - _PAD if node.is_decision else frame.left + frame.length + 6
    body = f'<path class="track" d="{tracks}"/><path class="bar" d="{shown.bars}"/>'
    body += f'<path class="prior" d="{shown.marks}"/>'
    for top, line in zip(tops, shown.lines, strict=True):
        squeeze = f' textLength="{line.squeeze}"' if line.squeeze else ""
        body += (
            f'<text class="{line.classes}" x="{_PAD}" y="{top + 9}">{escaped(line.label)}</text>'
            f'<text class="p" x="{numbers_at}" y="{top + 9}" '
            f'lengthAdjust="spacingAndGlyphs"{squeeze}>{line.number}</text>'
        )
    height = _HEAD + len(tops) * _LINE + _FOOT
    # The tag hangs on the lower edge, where it needs no room of its own.
    tag = (
        f'<g class="tag" transform="translate({frame.width - _TAG - 6} {height - 4})">'
        f'<rect width="{_TAG}" height="14" rx="7"/><text x="{_TAG // 2}" y="10.5">{shown.tag}</text></g>'
    )
    return Card(
        node.name, shown.classes, frame.width, height, _boxed(node, frame.title, frame.width, height, body) + tag
    )


def _with_names(node: Node, frame: Frame) -> Card:
    text, least = listing(node.states, _MOST_LINES), _title_width(frame.title)
    if text_width(text, _FONT) > max(least, 1.5 * _WIDEST_STATE):
        text = f"{len(node.states):,} states"
    width, height = math.ceil(max(least, text_width(text, _FONT) + 2 * _PAD)), _HEAD + _LINE + _FOOT
    body = f'<text class="state" x="{_PAD}" y="{_top(0) + 9}">{escaped(text)}</text>'
    return Card(
        node.name,
        "node decision" if node.is_decision else "node",
        width,
        height,
        _boxed(node, frame.title, width, height, body),
    )


def _boxed(node: Node, title: str, width: int, height: int, body: str) -> str:
    """A decision has square corners."""
    size, corner = f'width="{width}" height="{height}"', 0 if node.is_decision else _CORNER
    head = f"M0 {_HEAD}V{corner}q0-{corner} {corner}-{corner}H{width - corner}q{corner} 0 {corner} {corner}V{_HEAD}z"
    return (
        f'<rect class="box" {size} rx="{corner}"/><path class="head" d="{head}"/>'
        f'<text class="name" x="{_PAD}" y="16">{escaped(title)}</text>{body}<rect class="rim" {size} rx="{corner}"/>'
    )
