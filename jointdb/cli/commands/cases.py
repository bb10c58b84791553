"""The commands that read or write tables of cases."""

import sys
from typing import TYPE_CHECKING, Any, Unpack

import click

from jointdb.cases.writing import Out, check_out
from jointdb.cli import completion
from jointdb.cli.opening import (
    encoding_option,
    open_model,
    open_to_make,
    reading_settings,
    store_options,
)
from jointdb.cli.options import (
    bins_option,
    evidence_options,
    model_argument,
    model_options,
    spark_option,
    states_option,
    variables_option,
)
from jointdb.cli.printing.output import emit, format_option, show
from jointdb.cli.printing.terminal import notice
from jointdb.formats import looks_like_path

if TYPE_CHECKING:
    from jointdb.model.evidence import Evidence

_cases_argument = click.argument("cases", type=click.Path())
_out_option = click.option(
    "-o", "--out", type=click.Path(), help="A .csv, .tsv, .csv.gz or .parquet file. [default: CSV on standard output]"
)
_unknown_option = click.option(
    "--unknown",
    type=click.Choice(["error", "blank"]),
    default="error",
    show_default=True,
    help="What a value that is no state is taken for.",
)


def _destination(out: str | None, model: str, spark: str | None = None) -> Out:
    if out is None:
        return sys.stdout.buffer
    if not spark:
        check_out(out, [model] if looks_like_path(model) else [])
    return out


@click.command()
@model_argument
@_cases_argument
@variables_option("--target", "targets", help="A variable to score. Repeat for several.")
@_unknown_option
@_out_option
@click.option("--sql", is_flag=True, help="Print SQL that scores a table with these columns, and needs no jointdb.")
@click.option("--dialect", type=click.Choice(["duckdb", "spark"]), help="The dialect for --sql. [default: duckdb]")
@spark_option
@model_options
def score(model: str, cases: str, targets: tuple[str, ...], out: str | None, sql: bool, **settings: Any) -> None:
    """Add the targets' posteriors to each row of a case table.

    CASES is a CSV or Parquet file, or a table in the store. A column named like a variable is evidence, and a blank
    cell is unobserved. A column headed do(VAR) sets VAR. With no target, only log_evidence is added, which is low for
    an unusual row.

    \b
    Example:
      jointdb score pump pump/cases.csv --target Bearing -o scored.csv
    """
    settings["encoding"] = reading_settings()["encoding"]
    with open_model(model) as opened:
        if sql:
            emit(opened.score(cases, targets, sql=True, out=out, **settings) + "\n")
        else:
            opened.score(cases, targets, out=_destination(out, model, settings["spark"]), **settings)


@click.command()
@model_argument
@_cases_argument
@_unknown_option
@_out_option
@spark_option
@model_options
def impute(model: str, cases: str, unknown: str, out: str | None, spark: str | None) -> None:
    """Fill the blanks of a case table.

    Each gets its most probable state, given all the rest of its row. Other cells stay as they are.

    \b
    Example:
      jointdb impute pump pump/cases.csv -o filled.csv
    """
    encoding = reading_settings()["encoding"]
    with open_model(model) as opened:
        opened.impute(cases, unknown=unknown, out=_destination(out, model, spark), encoding=encoding, spark=spark)


@click.command()
@model_argument
@_cases_argument
@click.option(
    "--target", required=True, metavar="VARIABLE", shell_complete=completion.variables, help="The variable to predict."
)
@_unknown_option
@spark_option
@format_option
@model_options
def evaluate(model: str, cases: str, target: str, form: str, **settings: Any) -> None:
    """Measure how well a model predicts a column.

    Use cases that the model was not fitted to. Rows with a blank target are not counted.

    \b
    Example:
      jointdb evaluate pump pump/cases.csv --target Flow
    """
    with open_model(model) as opened:
        show(opened.evaluate(cases, target, encoding=reading_settings()["encoding"], **settings), form)


@click.command()
@_cases_argument
@click.option(
    "--structure", metavar="PATH", help="An edge list, a network file or a stored model. [default: the prior]"
)
@click.option(
    "--prior", metavar="MODEL", shell_complete=completion.models, help="Add the cases to this model's counts."
)
@click.option(
    "--prior-weight",
    type=float,
    metavar="N",
    help="The cases that a row of the prior's probabilities counts for. [default: 10]",
)
@click.option("--name", required=True, help="The name to store the model under.")
@click.option("--smoothing", type=click.FloatRange(0), default=1, metavar="A", help="Added to each count. [default: 1]")
@click.option("--count", metavar="COLUMN", help="A column that says how often each row occurs.")
@click.option("--replace", is_flag=True, help="Swap a stored model of that name.")
@states_option("With an edge list: a variable's states, which a hidden one needs.")
@bins_option
@click.option("--seed", type=int, default=0, show_default=True, help="For EM's start, when a variable is hidden.")
@click.option("--max-iterations", type=click.IntRange(1), default=500, show_default=True, help="For EM.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    default=1e-8,
    show_default=True,
    help="EM stops when the log-likelihood gains less than this for each case.",
)
@spark_option
@encoding_option
@store_options
def fit(cases: str, structure: str | None, name: str, **settings: Any) -> None:
    """Fit a model's tables to a case table, and store it.

    Rows with blanks are kept, and fitted by EM.

    \b
    Example:
      jointdb fit pump/cases.csv --structure pump --name fitted
    """
    with open_to_make(name, settings["replace"]) as database:
        model = database.fit(cases, structure, name, encoding=reading_settings()["encoding"], **settings)
        report = model.fit_report
    notice(f"Fitted {name} to {report}")


@click.command()
@model_argument
@click.option("-n", "count", type=click.IntRange(0), required=True, metavar="N", help="How many rows to draw.")
@click.option("--seed", type=int, help="The same seed gives the same rows.")
@evidence_options
@_out_option
@model_options
def sample(model: str, count: int, seed: int | None, out: str | None, **evidence: Unpack[Evidence]) -> None:
    """Draw cases from a model, given any evidence.

    \b
    Example:
      jointdb sample pump -n 1000 --seed 1 -g Flow=low -o draws.csv
    """
    with open_model(model) as opened:
        opened.sample(count, seed=seed, out=_destination(out, model), **evidence)
