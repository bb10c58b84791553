"""The command that says what to do."""

from typing import TYPE_CHECKING, Unpack

import click

from jointdb.cli.opening import open_model, reading_settings
from jointdb.cli.options import evidence_options, model_argument, model_options, variables_option
from jointdb.cli.printing.output import format_option, show

if TYPE_CHECKING:
    from jointdb.model.evidence import Evidence


@click.command()
@model_argument
@evidence_options
@variables_option("--choose", help="Make a decision of this variable, for this question only.")
@click.option(
    "--utility",
    multiple=True,
    type=click.Path(),
    metavar="TABLE",
    help="Add a table of utilities or costs, for this question only.",
)
@variables_option("--value-of", help="Give what it would add to know this variable before deciding.")
@click.option("--exact", is_flag=True, help="Give fractions.")
@format_option
@model_options
def decide(
    model: str,
    choose: tuple[str, ...],
    utility: tuple[str, ...],
    value_of: tuple[str, ...],
    exact: bool,
    form: str,
    **evidence: Unpack[Evidence],
) -> None:
    """Print each decision's best option in each situation.

    The evidence is known from the start, and a finding on a decision fixes it. Beside the best option are its gain
    over the next best, and the total expected utility of each.

    \b
    Examples:
      jointdb decide launch --value-of Demand
      jointdb decide pump --choose Serviced --utility costs.csv
    """
    encoding = reading_settings()["encoding"]
    with open_model(model) as opened:
        advice = opened.decide(
            choose=choose, utility=utility, value_of=value_of, exact=exact, encoding=encoding, **evidence
        )
        show(advice, form)
