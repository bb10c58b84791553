"""Messages suit their caller, and a wrong argument gets a plain one."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import jointdb


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda db, cold: cold.sample("ten"), "sample() needs a whole number for n, and was given 'ten'."),
        (lambda db, cold: cold.most_likely(top=1.5), "a whole number for top"),
        (lambda db, cold: cold.most_likely(top=float("nan")), "a whole number for top"),
        (lambda db, cold: cold.query("Cold", exact="false"), "True or False for exact"),
        (lambda db, cold: cold.export(None), "text or a path for out"),
        (lambda db, cold: db.sql(["SELECT 1"]), "text for statement, and was given a list"),
        (lambda db, cold: db.fit("x.csv", cold, "m", smoothing="1"), "a number for smoothing"),
        (lambda db, cold: db.fit("x.csv", cold, "m", states=["a"]), "a mapping for states"),
        (lambda db, cold: jointdb.connect(3), "text or a path for path"),
        (lambda db, cold: jointdb.connect(notify=[]), "a function for notify"),
        (lambda db, cold: cold.query("Cold", sql=True, save_as="v"), "sql=True and save_as= do not go together"),
        (lambda db, cold: db.load("x", replace=True, update=True), "replace=True and update=True"),
    ],
)
def test_a_wrong_argument_is_named(db, cold, call, message):
    with pytest.raises(TypeError, match=re.escape(message)) as caught:
        call(db, cold)
    assert isinstance(caught.value, jointdb.JointDBError)


def test_numbers_of_other_types_will_do(cold):
    assert len(cold.sample(1e1, seed=np.int64(1))) == 10
    assert len(cold.most_likely(top=np.int32(2), exact=np.True_)) == 2


def test_one_message_names_a_keyword_in_python_and_a_flag_in_the_command(run):
    run("load ./cold")
    assert "Use --replace to swap it" in run("load ./cold", 1).stderr
    assert "--sql and --exact do not go together" in run("query cold Cold --sql --exact", 2).stderr
    with jointdb.connect("models.duckdb") as db, pytest.raises(jointdb.StoreError, match="Use replace=True to swap it"):
        db.load("./cold")


def test_no_message_below_the_command_spells_a_flag():
    package = Path(jointdb.__file__).parent
    sources = [path for path in package.rglob("*.py") if package / "cli" not in path.parents and path.stem != "errors"]
    unquoted = {path.name: re.sub(r"`[^`\n]*`", "", path.read_text("utf-8")) for path in sources}
    assert [name for name, text in unquoted.items() if re.search(r"[ \"']--[a-z]{2}", text)] == []


def test_weights_passed_as_a_finding_are_refused_and_not_read_as_a_list_of_states(cold):
    with pytest.raises(jointdb.QuestionError, match="likelihood="):
        cold.query("Cold", given={"Sneezed": {"Yes": 0.9, "No": 0.1}})


@pytest.mark.parametrize("name", jointdb.__all__)
def test_every_public_signature_can_be_inspected(name):
    public = getattr(jointdb, name)
    members = inspect.getmembers(public, inspect.isfunction) if inspect.isclass(public) else [(name, public)]
    for member_name, function in members:
        if not member_name.startswith("_") or member_name == "__init__":
            assert inspect.signature(function).parameters, member_name
