"""The commands that bring models in, show them and take them out."""

import glob
import sys
from pathlib import Path

import click

import jointdb
from jointdb.api.arguments import at_most_one
from jointdb.api.examples import example_names
from jointdb.cli import completion
from jointdb.cli.opening import (
    encoding_option,
    open_model,
    open_store,
    reading_options,
    reading_settings,
    store_exists,
    store_options,
    store_path,
)
from jointdb.cli.options import model_argument, model_options, states_option
from jointdb.cli.printing import output
from jointdb.cli.printing.output import format_option
from jointdb.cli.printing.terminal import notice
from jointdb.formats import looks_like_path
from jointdb.formats.io.output import check_output
from jointdb.keeping.describe import how_read

_replace_files_option = click.option("--replace", is_flag=True, help="Replace files that are there with other content.")


def _expanded(_: click.Context, __: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    """The shells of Windows leave `*.csv` for the program to expand."""
    if sys.platform != "win32":
        return paths
    return tuple(found for path in paths for found in sorted(glob.glob(path)) or [path])  # noqa: PTH207


_paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(), callback=_expanded)


@click.command()
@_paths_argument
@click.option("--name", help="The model's name. [default: its folder's or file's]")
@click.option("--replace", is_flag=True, help="Swap the whole of a stored model.")
@click.option("--update", is_flag=True, help="Swap or add only the given tables.")
@reading_options
@store_options
def load(paths: tuple[str, ...], name: str | None, replace: bool, update: bool) -> None:
    """Store a model from a folder, a workbook or a network file.

    \b
    Examples:
      jointdb load ./cold
      jointdb load cold/Cold.csv --name cold --update
    """
    at_most_one(replace=replace, update=update)
    if update:
        with open_store(write=True) as database:
            notice(database.load(paths, name=name, update=True, **reading_settings()).show().heading)
        return
    # Read before opening the store: bad input then makes no file, and other processes wait less.
    reading = jointdb.check(paths, notify=notice, **reading_settings())
    with open_store(create=True) as database:
        notice(f"Loaded {database.load(reading, name=name, replace=replace).show().heading}")


@click.command()
@_paths_argument
@format_option
@model_options
def check(paths: tuple[str, ...], form: str) -> None:
    """Validate a model and say how each file was read. Stores nothing.

    \b
    Example:
      jointdb check ./cold
    """
    output.show(how_read(jointdb.check(paths, notify=notice, **reading_settings())), form)


@click.command("list")
@format_option
@store_options
def list_models(form: str) -> None:
    """List the stored models.

    \b
    Example:
      jointdb list --db models.duckdb
    """
    missing = not store_exists()
    if missing:
        notice(f"There is no store at {store_path()} yet; `jointdb load` makes it.")
    with open_store(create=missing, in_memory=missing) as database:
        output.show(database.show(), form)


@click.command()
@model_argument
@click.argument("variable", required=False, shell_complete=completion.variables)
@format_option
@model_options
def show(model: str, variable: str | None, form: str) -> None:
    """Print a model's structure, or one variable's table.

    \b
    Examples:
      jointdb show cold
      jointdb show cold Sneezed
    """
    with open_model(model) as opened:
        output.show(opened.show(variable), form)


@click.command()
@model_argument
@store_options
def drop(model: str) -> None:
    """Remove a model, with its history and saved questions.

    \b
    Example:
      jointdb drop cold
    """
    with open_store(write=True) as database:
        database.drop(model)
    notice(f"Dropped {model}.")


@click.command()
@model_argument
@click.argument("out", type=click.Path())
@click.option("--safe-names", is_flag=True, help="Change the names that the format cannot hold, and list the changes.")
@_replace_files_option
@model_options
def export(model: str, out: str, safe_names: bool, replace: bool) -> None:
    """Write a model as a workbook, a network file or CSVs.

    OUT ends in .xlsx; in .bif, .xmlbif, .net, .xdsl, .dne, .dsc or .uai (and perhaps .gz); or in a slash for a folder.

    \b
    Examples:
      jointdb export cold cold.xlsx
      jointdb export cold cold.bif
      jointdb export cold tables/
    """
    if Path(model).is_file():
        check_output(out, inputs=[model])
    with open_model(model) as opened:
        opened.export(out, safe_names=safe_names, replace=replace)
    notice(f"Wrote {out}.")


@click.command()
@click.argument("out", metavar="FOLDER_OR_WORKBOOK", type=click.Path())
@click.option("--structure", required=True, metavar="PATH", help="An edge list, a network file or a stored model.")
@states_option("A variable's states. Repeat for several. [default: yes,no]")
@_replace_files_option
@encoding_option
@store_options
def template(out: str, structure: str, states: dict[str, list[str]], replace: bool) -> None:
    """Write the empty tables of a new model, ready to fill in.

    \b
    Example:
      jointdb template ferry.xlsx --structure edges.csv --states Wind=calm,fresh,gale
    """
    check_output(out, inputs=[structure] if Path(structure).is_file() else [])
    with open_store(in_memory=looks_like_path(structure)) as database:
        database.template(out, structure, states=states, replace=replace, encoding=reading_settings()["encoding"])
    notice(f"Wrote {out}. Fill in the numbers, then: jointdb load {out}")


@click.command()
@click.argument("name", shell_complete=lambda _, __, typed: [n for n in example_names() if n.startswith(typed)])
@click.argument("folder", required=False, type=click.Path(file_okay=False))
def example(name: str, folder: str | None) -> None:
    """Copy a sample into a folder.

    The models are cold, dentist, dice, launch, pump and rare_condition. gym is a raw table to learn from.

    \b
    Example:
      jointdb example cold
    """
    target = jointdb.example(name, folder)
    raw_table = target / "members.csv"  # The one sample that is no model.
    following = f"learn {raw_table.as_posix()} --name {name}" if name.lower() == "gym" else f"load {target}/"
    notice(f"Copied {name} to {target}. Next: jointdb {following}")
