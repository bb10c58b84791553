"""The command line: formats, exit statuses, the store's location, and what start-up imports."""

import csv
import io
import json
import math
import re
import subprocess
import sys
from decimal import Decimal

import pytest

from jointdb.cli import main
from jointdb.cli.commands import GROUPS


def result(run, line):
    return json.loads(run(f"{line} --format json").stdout)


def test_json_results(run):
    assert result(run, "query ./cold Cold -g Sneezed=Yes --exact") == {
        "variables": ["Cold"],
        "rows": [
            {"states": ["No"], "p": 27 / 113, "fraction": "27/113", "weight": "27"},
            {"states": ["Yes"], "p": 86 / 113, "fraction": "86/113", "weight": "86"},
        ],
        "log_evidence": pytest.approx(math.log(0.113)),
    }
    assert result(run, "marginals ./cold -g Sneezed=Yes")["marginals"]["Sneezed"] == {"No": 0, "Yes": 1}
    assert result(run, "most-likely ./cold --top 2")["rows"][1]["states"] == ["Yes", "Yes"]
    assert result(run, "sensitivity ./cold Cold")["rows"] == [
        {"variable": "Sneezed", "bits": pytest.approx(0.2755, abs=1e-4)}
    ]


def test_a_table_by_a_condition_loads_back_as_a_table(run, folder):
    (folder / "reversed").mkdir()
    (folder / "reversed/Cold.csv").write_text(run("query ./cold Cold --by Sneezed --format csv").stdout)
    (folder / "reversed/Sneezed.csv").write_text(run("query ./cold Sneezed --format csv").stdout)
    assert result(run, "query ./reversed Cold")["rows"][1]["p"] == pytest.approx(0.1)


def test_fractions_of_thousands_of_digits(run):
    line = "query ./cold Cold --exact --likelihood Sneezed=Yes:1 --likelihood Sneezed=No:1e-6000"
    [_, weight] = [row["weight"] for row in csv.DictReader(io.StringIO(run(f"{line} --format csv").stdout))]
    assert Decimal(weight) == 86 * 10**6000 + 14
    assert result(run, line)["rows"][1]["weight"] == weight
    assert "860000...000014 (6,002 digits)" in run(line).stdout


def test_load_replace_update_and_drop(run, folder):
    run("load ./cold")
    assert "--replace" in run("load ./dice --name COLD", 1).stderr
    (folder / "cold/Cold.csv").write_text("Cold,weight\nNo,1\nYes,1\n")
    run("load cold/Cold.csv --update")
    assert [row["weight"] for row in result(run, "query cold Cold -g Sneezed=Yes --exact")["rows"]] == ["3", "86"]
    (folder / "cold/Cold.csv").write_text("Cold,p\nNo,0.5\nYes,0.3\n")
    assert "Cold.csv" in run("load ./cold --replace", 1).stderr
    assert result(run, "query cold Cold")["rows"][0]["p"] == 0.5
    run("load ./dice --name cold --replace")
    assert result(run, "list")["rows"] == [{"model": "cold", "variables": 2, "stored_rows": 40, "joint_size": "400"}]
    run("drop cold")
    assert result(run, "list")["rows"] == []


def test_check_says_how_each_file_was_read(run, folder):
    rows = {row["child"]: row for row in result(run, "check ./pump")["rows"]}
    assert (rows["Seal"]["parents"], rows["Seal"]["states"]) == (["Age", "Alignment"], ["ok", "leaking"])
    assert "wide" in rows["Seal"]["layout"]
    assert not (folder / "models.duckdb").exists()


def test_where_the_store_is(run, folder):
    run("load ./cold", env={"JOINTDB_DB": "env.duckdb"})
    run("load ./cold --db option.duckdb", env={"JOINTDB_DB": "env.duckdb"})
    run("--db before.duckdb load ./cold", env={"JOINTDB_DB": "env.duckdb"})
    assert sorted(path.stem for path in folder.glob("*.duckdb")) == ["before", "env", "option"]


def test_a_folder_named_without_a_slash_gets_a_hint(run):
    assert "./cold" in run("query cold Cold", 1).stderr


def test_example_copies_and_never_overwrites(run, folder):
    run("example cold mine")
    assert (folder / "mine/Sneezed.csv").read_text() == (folder / "cold/Sneezed.csv").read_text()
    assert "already holds" in run("example cold mine", 1).stderr
    assert "Did you mean dice" in run("example dic", 1).stderr


@pytest.mark.parametrize(
    "line",
    ["query ./cold", "query ./cold Cold --sql --explain", "load ./cold --replace --update", "sample ./cold -n -1"],
)
def test_wrong_usage_is_status_2(run, line):
    assert run(line, 2).stdout == ""


def test_a_bad_memory_limit(run):
    assert "4GB" in run("query ./cold Cold --memory-limit lots", 1).stderr


def test_an_empty_name_is_not_taken_for_the_current_folder(run, folder):
    assert "empty" in run("export ./cold ''", status=1).stderr
    assert not (folder / "Sneezed.csv").exists()


def test_states_given_twice_for_one_variable_are_refused(run):
    assert "twice" in run("template t/ --structure ./cold --states Cold=a --states Cold=b", status=2).stderr


def test_help_lists_every_command_once_under_its_group(run):
    sections = dict(re.findall(r"^(\w+):\n((?:  .*\n)+)", run("--help").stdout, re.M))
    listed = {heading: re.findall(r"^  (\S+)", lines, re.M) for heading, lines in sections.items()}
    assert {"load", "diff"} <= set(listed["Keep"]) and "query" in listed["Ask"] and "serve" in listed["See"]
    assert [name for heading in GROUPS for name in listed.get(heading, ())] == list(main.commands)
    assert [command.name for command in main.commands.values()] == list(main.commands)
    assert "No such command" in run("qery cold", status=2).stderr


def test_a_question_imports_no_heavy_library_and_no_other_command(run):
    run("load ./cold")
    script = (
        "import sys; from jointdb.cli import main; main(['query', 'cold', 'Cold'], standalone_mode=False); "
        "heavy = {'sqlalchemy', 'alembic', 'pandas', 'numpy', 'pyarrow', 'pyspark', 'starlette'} & set(sys.modules); "
        "others = ('cli.commands.', 'server', 'web', 'learning', 'user_sql', 'inference.cases', 'formats.tables'); "
        "print(*heavy, *[name for name in sys.modules if name.removeprefix('jointdb.').startswith(others)])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
        == "jointdb.cli.commands.questions"
    )


def test_long_work_shows_progress_and_stops_cleanly(run, folder):
    pexpect = pytest.importorskip("pexpect")
    run("load ./pump")
    child = pexpect.spawn(
        sys.executable, ["-m", "jointdb", "sample", "pump", "-n", "100000000", "-o", "draws.csv"], encoding="utf-8"
    )
    child.expect(r"Sampling \[.*\] +\d+%", timeout=60)
    child.sendintr()
    rest = child.read()
    child.close()
    assert (child.exitstatus, "Stopped." in rest, "Traceback" in rest) == (130, True, False)
    assert not [path for path in folder.iterdir() if "draws" in path.name]


def test_export_never_replaces_its_input(run):
    run("export ./cold cold.bif")
    assert "is an input" in run("export ./cold.bif cold.bif --replace", 1).stderr


def test_an_update_says_what_it_did_to_the_structure(run, folder):
    run("load ./cold")
    (folder / "Sneezd.csv").write_text("Sneezd,p\nNo,1\n")
    (folder / "Sneezed.csv").write_text("Sneezed,p\nNo,0.5\nYes,0.5\n")
    assert "--name" in run("load Sneezd.csv --update", 1).stderr
    told = run("load Sneezd.csv Sneezed.csv --update --name cold").stderr
    assert "Added the variable Sneezd. Did you mean Sneezed?" in told
    assert "The parents of Sneezed are now none; they were Cold." in told
