"""What the page's scripts are given, as JSON: a model once, and an answer for each scenario.

Every number arrives as text to show, or as a length to draw. The scripts work out none of their own.
"""

from collections.abc import Sequence
from typing import Any

from jointdb.drawing.cards import Frame, face
from jointdb.drawing.content import ROLE_WORDS, Finding, Node, Report
from jointdb.drawing.svg import draw
from jointdb.inference.context import Context
from jointdb.keeping.describe import structure
from jointdb.model.catalog import Catalog
from jointdb.model.packing import bits
from jointdb.text.magnitude import from_log
from jointdb.text.visible import printable
from jointdb.web.tables import tables_data

_MOST_MOVERS = 10
_LEAST_MOVE = 5e-5


def model_data(context: Context, report: Report) -> dict[str, Any]:
    drawing = draw(report)
    return {
        "name": printable(report.name),
        "summary": structure(context.catalog).heading.removeprefix(f"{report.name}: "),
        "graph": drawing.body,
        "width": drawing.width,
        "height": drawing.height,
        "nodes": [_variable_data(node, context.catalog) for node in report.nodes],
        "tables": tables_data(context),
    }


def _variable_data(node: Node, catalog: Catalog) -> dict[str, Any]:
    return {
        "name": printable(node.name),
        "states": list(map(printable, node.states)),
        "bits": bits(len(node.states)),
        "parents": [catalog.positions[parent] for parent in catalog.arrows.get(node.name, ())],
        "isDecision": node.is_decision,
    }


def answer_data(report: Report, frames: Sequence[Frame], baseline: str = "prior") -> dict[str, Any]:
    """`baseline` is the word for what the marks on the bars show."""
    return {
        "nodes": list(map(_node_data, report.nodes, frames, strict=True)),
        "findings": list(map(finding_data, report.findings)),
        "verdict": report.verdict,
        "movers": _movers(report.nodes),
        "baseline": baseline,
        "outlook": printable(report.outlook),
        "decisions": report.open_decisions,
    }


def finding_data(finding: Finding) -> dict[str, Any]:
    return {
        "role": finding.role,
        "tag": ROLE_WORDS[finding.role],
        "text": printable(finding.text),
        "node": finding.variables[0] if finding.variables else None,
    }


def _node_data(node: Node, frame: Frame) -> dict[str, Any]:
    return {
        "posterior": [from_log(value) for value in node.log_posterior],
        "prior": [from_log(value) for value in node.log_prior],
        "role": node.role,
        "held": node.held,
        "gainer": node.gainer,
        "choices": [choice._replace(given=printable(choice.given)) for choice in node.choices],
        "situations": node.situations,
        "face": face(node, frame)._asdict(),
    }


def _movers(nodes: Sequence[Node]) -> list[dict[str, int | None]]:
    """The variables that the evidence moved most without holding them, each with the state that gained most."""
    moves = {at: node.moved for at, node in enumerate(nodes) if node.held is None and not node.is_decision}
    ranked = sorted((at for at in moves if moves[at] >= _LEAST_MOVE), key=lambda at: -round(moves[at], 9))
    return [{"node": at, "state": nodes[at].gainer} for at in ranked[:_MOST_MOVERS]]
