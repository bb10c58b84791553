"""Several processes and threads on one store."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import jointdb

HOLDER = "import jointdb, sys; db = jointdb.connect('models.duckdb', read_only={}); print(flush=True); sys.stdin.read()"


def start(*words):
    return subprocess.Popen([sys.executable, "-m", "jointdb", *words], stdout=subprocess.PIPE, text=True)


@contextmanager
def held(read_only):
    command = [sys.executable, "-c", HOLDER.format(read_only)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield holder


def test_twenty_queries_at_once_all_answer(run):
    run("load ./cold")
    processes = [start("query", "cold", "Cold", "-g", "Sneezed=Yes", "--format", "json") for _ in range(20)]
    assert [json.loads(p.communicate()[0])["rows"][1]["p"] for p in processes] == pytest.approx([86 / 113] * 20)


def test_writers_that_race_to_make_the_store_all_get_in(run):
    for process in [start("load", "./cold", "--name", name) for name in "abc"]:
        process.communicate()
        assert process.returncode == 0
    assert [row["model"] for row in json.loads(run("list --format json").stdout)["rows"]] == ["a", "b", "c"]


@pytest.mark.parametrize(("read_only", "line"), [(True, "load ./dice"), (False, "load ./dice"), (False, "show cold")])
def test_a_conflict_waits_and_then_names_the_holder(run, monkeypatch, read_only, line):
    run("load ./cold")
    with held(read_only) as holder:
        with monkeypatch.context() as patch:
            patch.setattr("jointdb.store.file.LOCK_WAIT_SECONDS", 0.2)
            assert f"(PID {holder.pid})" in run(line, 1).stderr
        with ThreadPoolExecutor() as pool:
            pool.submit(lambda: (time.sleep(0.3), holder.stdin.close()))
            run(line)


def test_one_database_from_many_threads(db, cold, dice, folder):
    def work(number):
        if number % 4 == 0:
            db.load("cold", replace=True)
        return cold.query("Cold", given={"Sneezed": "Yes"})["Yes"], len(dice.sample(number, seed=1))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(24))) == [(pytest.approx(86 / 113), number) for number in range(24)]


def test_two_databases_on_one_file_see_each_other(folder):
    with jointdb.connect("models.duckdb") as first, jointdb.connect("models.duckdb", read_only=True) as second:
        first.load("cold")
        model = second["cold"]
        assert model.query("Cold")["Yes"] == pytest.approx(0.1)
        (folder / "cold/Cold.csv").write_text("Cold,weight\nNo,1\nYes,1\n")
        first.load("cold", replace=True)
        assert model.query("Cold")["Yes"] == pytest.approx(0.5)
        with pytest.raises(jointdb.StoreError, match="read-only"):
            second.drop("cold")
    with pytest.raises(jointdb.StoreError, match="closed"):
        model.query("Cold")
