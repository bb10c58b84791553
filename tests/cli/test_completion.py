"""Completion as Click offers it to every shell, and as a real bash then types it."""

import os
import shutil
import sysconfig

import pexpect
import pytest
from click.shell_completion import ShellComplete

import jointdb
from jointdb.cli import main
from tests.conftest import SAMPLES

AWKWARD = "it's $(on) fire!"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("completion")
    shutil.copytree(SAMPLES / "cold", path / "tables")
    network = jointdb.Network()
    network.add("Oil level", {AWKWARD: 1, "low": 1, "\x1b[31m": 1})
    with jointdb.connect(path / "models.duckdb") as db:
        db.load(SAMPLES / "pump")
        db.save("odd", network)
    return path


def offered(line):
    *words, typed = line.split(" ")
    return [item.value for item in ShellComplete(main, {}, "jointdb", "").get_completions(words, typed)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("show ", ["odd", "pump"]),
        ("show pump Se", ["Serviced", "Seal"]),
        ("query pump Age --by fl", ["Fluid", "Flow"]),
        ("query pump Age -g Fl", ["Fluid=", "Flow="]),
        ("query pump Age -g Flo", ["Flow=normal", "Flow=low"]),
        ("report pump --do Flow=l", ["Flow=low"]),
        ("marginals pump -g Flow!=", ["Flow!=normal", "Flow!=low"]),
        ("marginals pump --likelihood Flow=l", ["Flow=low:"]),
        ("marginals odd -g O", [f"Oil level={AWKWARD}", "Oil level=low"]),
        ("query ./tables S", ["Sneezed"]),
        ("query unknown ", []),
        ("show --db absent.duckdb ", []),
        ("example d", ["dentist", "dice"]),
    ],
)
def test_models_variables_and_states_are_offered(home, monkeypatch, line, expected):
    monkeypatch.chdir(home)
    monkeypatch.delenv("JOINTDB_DB", raising=False)
    assert sorted(offered(line)) == sorted(expected)
    assert sorted(path.name for path in home.iterdir()) == ["models.duckdb", "tables"]


def test_the_store_may_be_named_by_option_or_environment(home, folder, monkeypatch):
    assert offered(f"--db {home}/models.duckdb show p") == offered(f"show --db {home}/models.duckdb p") == ["pump"]
    monkeypatch.setenv("JOINTDB_DB", str(home / "models.duckdb"))
    assert offered("show p") == ["pump"]


@pytest.fixture(scope="module")
def bash(home):
    if shutil.which("bash") is None:
        pytest.skip("bash is not on PATH")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = {"PATH": path, "TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": os.devnull}
    with pexpect.spawn("bash", ["--norc", "--noprofile"], cwd=home, env=env, encoding="utf-8", timeout=20) as shell:
        shell.sendline('eval "$(_JOINTDB_COMPLETE=bash_source jointdb)"')
        # Completion runs the program, while Enter runs this, which shows the words as bash has read them.
        shell.sendline("""jointdb() { printf '<%s>' "$@"; echo END$?; }; jointdb""")
        shell.expect("END0")
        yield shell


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("qu\tpu\tbea\t", ["query", "pump", "Bearing"]),
        ("report pump -g flo\tl\t", ["report", "pump", "-g", "Flow=low"]),
        ("report pump --given=Flow!=n\t", ["report", "pump", "--given=Flow!=normal"]),
        ("report pump --likelihood Flow=l\t0.5", ["report", "pump", "--likelihood", "Flow=low:0.5"]),
        ("report odd -g O\ti\t", ["report", "odd", "-g", f"Oil level={AWKWARD}"]),
        ('report odd -g "Oil level=i\t', ["report", "odd", "-g", f"Oil level={AWKWARD}"]),
        ("report odd -g 'Oil level=i\t", ["report", "odd", "-g", f"Oil level={AWKWARD}"]),
        ("show ./ta\t", ["show", "./tables/"]),
    ],
)
def test_bash_types_the_rest(bash, keys, words):
    bash.sendline(f"jointdb {keys}")
    bash.expect(r"\n(<.*>)END0")
    assert bash.match[1] == "".join(f"<{word}>" for word in words)
