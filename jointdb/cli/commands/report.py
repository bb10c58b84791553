"""The commands that show a model as a page."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

import jointdb
from jointdb.cli import completion
from jointdb.cli.opening import is_path, limit_settings, open_model, reading_settings, store_path
from jointdb.cli.options import evidence_options, model_argument, model_options
from jointdb.cli.printing.terminal import notice
from jointdb.formats.io.output import check_output
from jointdb.limits import SERVED_SECONDS

if TYPE_CHECKING:
    from jointdb.model.evidence import Evidence


@click.command()
@model_argument
@evidence_options
@click.option("-o", "--out", required=True, type=click.Path(), help="An .html file, or .svg for the graph alone.")
@model_options
def report(model: str, out: str, **evidence: Unpack[Evidence]) -> None:
    """Draw a model and its posteriors as an offline page.

    \b
    Examples:
      jointdb report pump -g Flow=low -g Noise=rattle -o pump.html
      jointdb report pump -o pump.svg
    """
    from jointdb.web.report import ENDINGS

    check_output(out, ENDINGS)
    with open_model(model) as opened:
        opened.report(out, **evidence)
    notice(f"Wrote {out}.")


@click.command()
@click.argument("model", required=False, shell_complete=completion.models)
@click.option("--port", type=int, metavar="N", help="0 picks a free one. [default: 8642, or else a free one]")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. [default: this machine only]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--time-limit",
    type=float,
    default=SERVED_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="Stop a question that takes longer.",
)
@model_options
def serve(model: str | None, port: int | None, host: str, no_browser: bool, time_limit: float) -> None:
    """Show a live page: click a state, and the bars move.

    MODEL is a stored name or a path, and the page follows edits to it. With none, every stored model is served.
    Programs can ask the same server. It runs until Ctrl-C.

    \b
    Examples:
      jointdb serve ./pump
      jointdb serve --port 0 --no-browser
    """
    with jointdb.serve(
        Path(model) if model is not None and is_path(model) else model,
        path=store_path(),
        port=port,
        host=host,
        browser=not no_browser,
        time_limit=time_limit,
        notify=notice,
        **limit_settings(),
        **reading_settings(),
    ) as server:
        click.echo(f"Serving at {server.url} (Ctrl-C stops it)")
        server.wait()
