"""The commands that explain an answer."""

from typing import TYPE_CHECKING, Unpack

import click

from jointdb.cli import completion
from jointdb.cli.opening import open_model
from jointdb.cli.options import evidence_options, model_argument, model_options
from jointdb.cli.printing.output import format_option, show

if TYPE_CHECKING:
    from jointdb.model.evidence import Evidence


@click.command()
@model_argument
@click.argument("target", shell_complete=completion.findings)
@evidence_options
@format_option
@model_options
def why(model: str, target: str, form: str, **evidence: Unpack[Evidence]) -> None:
    """Split an answer's move among the findings.

    TARGET is VAR=STATE, or a variable of numbers for its mean. The shares are Shapley values, and add up to the move.

    \b
    Example:
      jointdb why pump Bearing=worn -g Flow=low -g Noise=rattle
    """
    with open_model(model) as opened:
        show(opened.why(target, **evidence), form)


@click.command()
@model_argument
@click.argument("target", required=False, shell_complete=completion.findings)
@evidence_options
@click.option(
    "--vary",
    default="20%",
    show_default=True,
    metavar="SHARE",
    help="How far each number moves, as a share of its distance from the nearer of 0 and 1.",
)
@click.option("--top", type=click.IntRange(1), default=20, metavar="K", help="How many to list. [default: 20]")
@format_option
@model_options
def tornado(model: str, target: str | None, vary: str, top: int, form: str, **evidence: Unpack[Evidence]) -> None:
    """Rank the model's numbers by how far each moves an answer.

    TARGET is VAR=STATE, or a variable of numbers for its mean. With none, a model with decisions is ranked by its
    expected utility.

    \b
    Example:
      jointdb tornado pump Bearing=worn -g Flow=low --vary 10%
    """
    with open_model(model) as opened:
        show(opened.tornado(target, vary=vary, top=top, **evidence), form)
