"""The commands that ask a model a question."""

from typing import TYPE_CHECKING, Any, Unpack

import click

from jointdb.cli import completion
from jointdb.cli.opening import open_model
from jointdb.cli.options import evidence_options, exact_option, model_argument, model_options, variables_option
from jointdb.cli.printing.output import emit, format_option, show
from jointdb.cli.printing.terminal import notice, printable, say

if TYPE_CHECKING:
    from jointdb.model.evidence import Evidence

_variables_argument = click.argument("variables", nargs=-1, shell_complete=completion.variables)


@click.command()
@model_argument
@click.argument("targets", nargs=-1, required=True, shell_complete=completion.variables)
@evidence_options
@variables_option("--by", help="Give one distribution for each state of this variable.")
@exact_option
@click.option("--sql", is_flag=True, help="Print the question as SQL instead of answering it.")
@click.option("--explain", is_flag=True, help="Print the plan and its estimated size instead of running it.")
@click.option("--save-as", metavar="VIEW", help="Also store the question as a view.")
@format_option
@model_options
def query(model: str, targets: tuple[str, ...], save_as: str | None, form: str, **options: Any) -> None:
    """Print the posterior of one or more targets.

    MODEL is a stored name or a path. A target is a variable, or a SQL expression with a name.

    \b
    Examples:
      jointdb query cold Cold -g Sneezed=Yes --exact
      jointdb query dice "greatest(First, Second) AS Best" --where "First + Second > 20"
    """
    with open_model(model, write=save_as is not None) as opened:
        answer = opened.query(targets, save_as=save_as, **options)
        if options["sql"]:
            emit(f"{answer}\n")
        elif options["explain"]:
            say(printable(str(answer), lines=True))
        else:
            show(answer, form)
    if save_as is not None:
        notice(f"Saved the view {save_as}.")


@click.command()
@model_argument
@_variables_argument
@evidence_options
@exact_option
@format_option
@model_options
def marginals(model: str, variables: tuple[str, ...], exact: bool, form: str, **evidence: Unpack[Evidence]) -> None:
    """Print each variable's own posterior.

    \b
    Example:
      jointdb marginals pump -g Flow=low -g Noise=rattle
    """
    with open_model(model) as opened:
        show(opened.marginals(variables, exact=exact, **evidence), form)


@click.command("most-likely")
@model_argument
@_variables_argument
@evidence_options
@click.option("--top", type=click.IntRange(1), default=1, metavar="K", help="How many to list. [default: 1]")
@exact_option
@format_option
@model_options
def most_likely(
    model: str, variables: tuple[str, ...], top: int, exact: bool, form: str, **evidence: Unpack[Evidence]
) -> None:
    """Print the most probable explanations.

    With no VARIABLES, an explanation covers everything unobserved. With some, the rest are summed out.

    \b
    Example:
      jointdb most-likely pump Bearing Seal Impeller -g Flow=low --top 3
    """
    with open_model(model) as opened:
        show(opened.most_likely(variables, top=top, exact=exact, **evidence), form)


@click.command()
@model_argument
@click.argument("target", shell_complete=completion.variables)
@evidence_options
@format_option
@model_options
def sensitivity(model: str, target: str, form: str, **evidence: Unpack[Evidence]) -> None:
    """Rank what to observe next.

    The measure is mutual information with TARGET, in bits.

    \b
    Example:
      jointdb sensitivity pump Bearing -g Flow=low
    """
    with open_model(model) as opened:
        show(opened.sensitivity(target, **evidence), form)
