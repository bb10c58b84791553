"""The command that learns a model from a raw table."""

from typing import Any

import click

from jointdb.cli.opening import encoding_option, open_to_make, reading_settings, store_options
from jointdb.cli.options import bins_option, spark_option
from jointdb.cli.printing import output
from jointdb.cli.printing.output import format_option
from jointdb.cli.printing.terminal import notice


def _tiers(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[list[str]]:
    return [text.split(",") for text in texts]


@click.command()
@click.argument("cases", type=click.Path())
@click.option("--name", required=True, help="The name to store the model under.")
@click.option("--target", metavar="VARIABLE", help="Build the model to predict this column.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column to leave out.")
@click.option("--categorical", multiple=True, metavar="COLUMN", help="Keep a column, with a state for each value.")
@bins_option
@click.option(
    "--not-blank", multiple=True, metavar="WORD", help="A word for a blank, such as NA, that is a state here."
)
@click.option("--require", multiple=True, nargs=2, metavar="PARENT CHILD", help="An edge that the model must have.")
@click.option("--forbid", multiple=True, nargs=2, metavar="PARENT CHILD", help="An edge that it must not have.")
@click.option(
    "--tier",
    multiple=True,
    metavar="A,B,C",
    callback=_tiers,
    help="Repeat, earliest first: no edge goes from a later tier to an earlier.",
)
@click.option("--max-parents", type=click.IntRange(0), metavar="K", help="The most parents of any variable.")
@click.option("--count", metavar="COLUMN", help="A column that says how often each row occurs.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same model.")
@click.option("--replace", is_flag=True, help="Swap a stored model of that name.")
@format_option
@spark_option
@encoding_option
@store_options
def learn(cases: str, name: str, form: str, **settings: Any) -> None:
    """Learn a model's structure and tables from a raw table.

    Identifiers, free text and empty columns are left out, numbers are binned, and rows with blanks are kept. The
    output says what became of each column.

    \b
    Example:
      jointdb learn gym/members.csv --target Left --name gym
    """
    with open_to_make(name, settings["replace"]) as database:
        model = database.learn(cases, name, encoding=reading_settings()["encoding"], **settings)
        heading, report = model.show().heading, model.learn_report
    notice(f"Learned {heading}")
    if report:
        output.show(report, form)
