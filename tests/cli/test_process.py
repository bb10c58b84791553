"""The command as a whole process, which ends without closing a store that it only read."""

import json
import os
import subprocess
import sys

import pytest


def command(*words, **options):
    return subprocess.run([sys.executable, "-m", "jointdb", *words], capture_output=True, text=True, **options)


def test_an_answer_and_its_status_arrive_whole(run):
    run("load ./cold")
    done = command("query", "cold", "Cold", "-g", "Sneezed=Yes", "--format", "json")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["rows"][1]["p"] == pytest.approx(86 / 113)


def test_the_slow_imports_are_left_until_the_store_is_being_opened():
    script = "import sys, jointdb.cli.commands.questions; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert imported & {"jointdb.store.sharing", "duckdb", "jointdb.api.database"} == {"jointdb.store.sharing"}


def test_a_failure_keeps_its_status_and_its_hint(run):
    done = command("query", "cold", "Cold")
    assert (done.returncode, "write ./cold" in done.stderr) == (1, True)
    run("load ./cold")
    done = command("query", "cold", "Colt")
    assert (done.returncode, "Did you mean Cold?" in done.stderr) == (1, True)


def test_large_work_spills_under_a_memory_limit_and_leaves_nothing_behind(run, folder):
    """The draws alone come to 200 MB."""
    run("load ./pump")
    (temporary := folder / "temporary").mkdir()
    made = temporary.stat().st_mtime_ns
    words = "sample pump -n 3000000 --seed 1 -o draws.parquet --memory-limit 180MB --threads 2"
    assert command(*words.split(), env={**os.environ, "TMPDIR": str(temporary)}).returncode == 0
    assert run("""sql "SELECT count(*) AS n FROM 'draws.parquet'" --format csv""").stdout.split() == ["n", "3000000"]
    assert (temporary.stat().st_mtime_ns > made, list(temporary.iterdir())) == (True, [])
