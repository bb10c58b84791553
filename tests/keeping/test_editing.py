"""Setting, altering, reverting and copying."""

from fractions import Fraction

import pytest

import jointdb
from jointdb.model.network import Kind, Table


def fractions(model, *targets, **evidence):
    return {row.states: row.fraction for row in model.query(*targets, exact=True, **evidence).rows if row.fraction}


def summaries(model):
    return [summary for _, _, summary in model.history().records]


@pytest.fixture
def lanes(db):
    network = jointdb.Network()
    network.add("Lanes", {1: 0.2, 2: 0.3, 3: 0.5})
    network.add(
        "Jam",
        {1: {"yes": 1, "no": 0}, 2: {"yes": 30, "no": 10}, 3: {"yes": "0.10", "no": "0.90"}},
        ["Lanes"],
        weights=True,
    )
    return db.save("lanes", network)


def test_the_rest_of_the_row_keeps_its_proportions_and_other_rows_stay_as_typed(lanes):
    assert lanes.set({"Lanes": 1}, "60%").summary == "Set P(Lanes=1) from 0.2 to 0.6"
    lanes.set("Jam=yes", 0.5, given={"Lanes": 2})
    lanes.set("Jam=yes", "2/3", given="Lanes=1")
    prior, jam = lanes.network().tables
    assert prior.weights == {0: "0.6", 1: "0.15", 2: "0.25"}
    assert jam.weights == {0: "2/3", 1: "1/3", 2: "20", 3: "20", 4: "0.10", 5: "0.90"}


def test_a_change_that_changes_nothing_makes_no_version(db, lanes):
    assert lanes.set("Lanes=1", "1/5") is None
    assert lanes.alter(rename={"Jam": "Jam"}) is None
    assert lanes.revert(1) is None
    assert db.save("lanes", lanes.network(), replace=True).version.number == 1


def test_a_combination_of_a_joint_table_is_set_and_a_variable_summed_out(db, folder):
    dentist = db.load("dentist")
    dentist.set("Cavity=1", 0.5, given={"Toothache": 1, "Catch": 1})
    assert fractions(dentist, "Cavity", "Toothache", "Catch")["1", "1", "1"] == Fraction(1, 2)
    expected = fractions(dentist, "Cavity", "Toothache")
    dentist.alter(remove="Catch")
    assert fractions(dentist, "Cavity", "Toothache") == expected


def test_fractions_stop_growing(lanes):
    for state in (1, 2, 3, 1):
        lanes.set({"Lanes": state}, Fraction(1, 7**150 + state))
    assert max(map(len, lanes.network().tables[0].weights.values())) < 700
    assert lanes.query("Lanes").rows[0].p == pytest.approx(7.0**-150)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("set cold Sneezed=Yes 0.5", "--given Cold=No"),
        ("set cold Cold=Yes 0.5 -g Sneezed=Yes", "Sneezed cannot be given for Cold"),
        ("set cold Cold=Yes -0.1", "negative"),
        ("set cold Cold=Yes 1.1", "more than 1"),
        ("set cold Cold=Yes nan", "not a finite number"),
        ("set cold Cold=Maybe 0.5", 'no state "Maybe"'),
        ("set cold Cold!=Yes 0.5", "exactly one state"),
        ("set cold@1 Cold=Yes 0.5", "names a version"),
        ("set ./cold Cold=Yes 0.5", "is a path"),
        ("alter cold --remove Cold", "parent of Sneezed"),
        ("alter cold --remove Cold --remove Sneezed", "no variables"),
        ("alter cold --rename Cold Flu --rename Flu Sneezed", "already has a variable Sneezed"),
        ("alter cold --rename Cold ' '", "blank"),
        ("alter cold --rename-state Cold No Yes", "twice"),
        ("alter cold --rename Cold Flu --order Cold=Yes", "leaves out No"),
        ("revert cold", "nothing to revert"),
        ("revert cold 2", "no version 2"),
        ("query cold@0 Cold", "no version 0"),
        ("query cold@1 Cold --save-as v", "names a version"),
        ("drop cold@1", "names a version"),
        ("copy cold COLD", "already has a model"),
        ("copy cold cold@7", "names a version"),
        ("diff cold", "no earlier version"),
    ],
)
def test_a_refused_edit_says_why_and_changes_nothing(run, folder, line, message):
    with jointdb.connect("models.duckdb") as db:
        before = db.load("cold").network()
        assert message in run(line, 1).stderr
        assert (db.list(), db["cold"].network(), db["cold"].version.number) == (["cold"], before, 1)


def test_a_certain_state_of_three_has_no_proportions_to_keep(lanes):
    lanes.set("Lanes=1", 1)
    with pytest.raises(jointdb.InputError, match="another state"):
        lanes.set("Lanes=1", 0.5)


def test_an_order_is_kept_and_its_states_may_hold_commas(db):
    network = jointdb.Network(ordered={"Size"})
    network.add("Size", {"S": 1, "M": 2})
    network.add("a=b", {"x, y": 1, "x": 2, "y": 3})
    model = db.save("m", network)
    model.alter(order="a=b=y,x, y,x")
    assert model.states["a=b"] == ("y", "x, y", "x")
    assert model.copy("twin").network().ordered == {"Size", "a=b"}
    assert fractions(model, "a=b", where="\"a=b\" > 'y'") == {("x, y",): Fraction(1, 3), ("x",): Fraction(2, 3)}


def test_every_part_of_a_saved_question_follows_a_rename_and_its_revert(db, pump):
    pump.query(
        "bearing",
        "upper(Noise) AS loud",
        by="Seal",
        given={"Flow": jointdb.Not("low")},
        where=["Noise <> 'rattle'", "Temperature LIKE 'n%' OR Puddle IN ('yes')"],
        likelihood={"Puddle": {"yes": 3, "no": 1}},
        do={"Serviced": "no"},
        save_as="v",
    )

    def saved():
        return sorted(db.sql("SELECT loud, round(p, 12) FROM v").fetchall())

    before, states = saved(), pump.states
    used = ["Bearing", "Noise", "Seal", "Flow", "Temperature", "Puddle", "Serviced"]
    pump.alter(
        rename={name: f"The {name}" for name in used},
        rename_state={name: {state: f"it's {state}" for state in states[name]} for name in used},
    )
    assert db.sql("FROM v").columns == ["The Seal", "The Bearing", "loud", "p"]
    assert saved() == before
    pump.revert()
    assert db.sql("FROM v").columns == ["Seal", "Bearing", "loud", "p"]
    assert saved() == before


def test_versions_share_their_tables_and_forgetting_frees_them(db, pump):
    def past():
        return [db.sql(f"SELECT count(*) FROM _jointdb.past_{t}").fetchall()[0][0] for t in ("variables", "cells")]

    for p in (0.5, 0.6, 0.7):
        pump.set("Fluid=" + pump.states["Fluid"][0], p)
    assert past() == [0, 6]
    assert [record[0] for record in pump.history(keep=2).records] == [3, 4]
    assert past() == [0, 2]
    assert db["pump@3"].query("Fluid").rows[0].p == 0.6
    with pytest.raises(jointdb.UnknownNameError, match="3 to 4"):
        db["pump@2"]
    db.drop("pump")
    assert past() == [0, 0]
    assert db.sql("FROM versions").fetchall() == []


def test_a_version_stays_itself_and_its_sql_holds_its_numbers(db, cold):
    first = db["cold@1"]
    cold.set("Cold=Yes", 0.5)
    sql = first.query("Cold", sql=True)
    cold.alter(rename={"Cold": "Flu"})
    assert first.query("Cold")["Yes"] == 0.1
    assert db.sql(sql).fetchall() == [("No", 0.9), ("Yes", 0.1)]


def test_a_model_whose_name_looks_like_a_version_is_that_model(db, folder):
    db.load("dice", name="cold@1")
    db.load("cold")
    db["cold@1"].set("First=1", 0.5)
    assert [db[name].query("First")[1] for name in ("cold@1", "cold@1@1")] == pytest.approx([0.5, 0.05])


def test_loading_says_in_a_line_what_changed(run, folder):
    run("load ./cold")
    assert "Nothing changed in cold." in run("load ./cold --replace").stderr
    (folder / "cold/Cold.csv").write_text("Cold,p\nYes,0.1\nNo,0.9\n")
    assert "cold@2: Replaced: listed the states of Cold as Yes, No." in run("load ./cold --replace").stderr
    (folder / "cold/Cold.csv").write_text("Cold,p\nYes,0.2\nNo,0.8\n")
    assert "cold@3: Updated: new numbers for Cold." in run("load cold/Cold.csv --update").stderr
    again = run("load cold/Cold.csv --update").stderr
    assert ("Nothing changed in cold." in again, "Updated" in again) == (True, False)


def test_an_update_keeps_a_declared_order(db, cold, folder):
    cold.alter(order={"Cold": ["Yes", "No"]})
    db.load("cold/Cold.csv", update=True)
    assert (cold.states["Cold"], cold.network().ordered, cold.version.number) == (("Yes", "No"), {"Cold"}, 2)


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
def test_tables_can_be_committed_inside_a_callers_transaction(db, cold, ending):
    with db._session.store.cursor() as connection:
        connection.execute("USE memory; SET SESSION default_order = 'DESC'; BEGIN")
        with db._session.changing(connection) as change:
            change.commit_tables("cold", {"Cold": Table(Kind.CONDITIONAL, ("Cold",), {0: "1", 1: "3"})})
        assert connection.execute("SELECT current_database(), max(p) FROM jointdb.cold.Cold").fetchall() == [
            ("memory", 0.75)
        ]
        connection.execute(ending)
    assert cold.query("Cold")["Yes"] == (0.75 if ending == "COMMIT" else 0.1)
    assert summaries(cold)[1:] == (["New numbers for Cold"] if ending == "COMMIT" else [])


def test_a_fit_keeps_its_report_and_its_counts(run, folder):
    (folder / "cases.csv").write_text("A,B\nx,1\nx,1\nx,2\ny,3\nz,3\n")
    (folder / "edges.csv").write_text("parent,child\nA,B\n")
    run("fit cases.csv --structure edges.csv --name m")
    with jointdb.connect("models.duckdb") as db:
        assert db["m"].fit_report.cases == db["m"].copy("twin").fit_report.cases == 5
        db["m"].alter(order={"B": [3, 2, 1]})
        counts = "SELECT states['A'], states['B'], cases FROM fitted_counts WHERE model = 'm' AND view_name = 'B'"
        assert db.sql(f"{counts} AND cases > 0").fetchall() == [
            ("x", "2", 1),
            ("x", "1", 2),
            ("y", "3", 1),
            ("z", "3", 1),
        ]
        refitted = db.fit("cases.csv", "m", "m", smoothing=2, replace=True)
    assert refitted.fit_report.cases == 5


def test_an_old_name_is_not_taken_for_another_that_differs_in_case(db):
    network = jointdb.Network()
    for name in ("AA", "Aa"):
        network.add(name, {"x": 1, "y": 1})
    model = db.save("m", network)
    model.alter(rename={"AA": "B"}, rename_state={"AA": {"x": "z"}})
    assert model.states == {"B": ("z", "y"), "Aa": ("x", "y")}
