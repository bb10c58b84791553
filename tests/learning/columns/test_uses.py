"""What `learn` takes each column for, and how the user overrules it."""

import random

import pandas
import pytest

from jointdb import ArgumentError, InputError, UnknownNameError, connect

ROWS = 120


@pytest.fixture(scope="module")
def raw():
    chance = random.Random(1)

    def drawn(values):
        return [chance.choice(values) for _ in range(ROWS)]

    return pandas.DataFrame(
        {
            "serial": range(500, 500 + ROWS),
            "customerID": chance.sample(range(10**7), ROWS),
            "name": [f"N{at}" for at in range(ROWS)],
            "comment": [f"it was said {at} times" for at in range(ROWS)],
            "nothing": drawn([None, "NA", " "]),
            "same": "x",
            "day": drawn([f"2024-03-{day:02}" for day in range(1, 29)]),
            "dollars": [f"${1000 + 7 * at:,}" for at in range(ROWS)],
            "fare": ["1,200", *map(str, range(3, 3 * ROWS, 3))],
            "ticket": [f"PC {at}" if at % 4 == 0 else str(at) for at in range(ROWS)],
            "zip": drawn(range(101, 115)),
            "area": drawn([f"0{code}" for code in range(1001, 1015)]),
            "district": drawn(range(94101, 94115)),
            "salary": drawn(range(30_000, 44_000, 1_000)),
            "income": chance.sample(range(10_000, 99_999), ROWS),
            "weight": drawn([*map(str, range(50, 70)), "unknown", "inf"]),
            "stars": drawn(range(1, 11)),
            "colour": ["mauve", "red ", *drawn(["red", "green", None])[2:]],
        }
    )


def uses(model):
    return {use.column: use for use in model.learn_report.columns}


@pytest.mark.parametrize("from_file", [False, True])
def test_each_column_is_taken_for_what_it_is_and_the_user_is_told(db, notices, raw, tmp_path, from_file):
    raw.to_csv(path := tmp_path / "raw.csv", index=False)
    model = db.learn(path if from_file else raw, "m", max_parents=0)
    found = uses(model)
    assert {name: use.note.partition(";")[0] for name, use in found.items() if use.use == "left out"} == {
        "serial": "an identifier",
        "customerID": "an identifier",
        "name": "an identifier",
        "comment": "free text",
        "nothing": "empty",
        "same": "one value only",
        "day": "dates",
        "dollars": "amounts that are not plain numbers",
        "fare": "amounts that are not plain numbers",
        "ticket": "an identifier",
    }
    assert [name for name, use in found.items() if use.use == "binned"] == ["salary", "income", "weight"]
    assert [name for name, use in found.items() if use.note.startswith("codes")] == ["zip", "area", "district"]
    states = model.network().states
    assert "01001" in states["area"]
    assert states["stars"] == tuple(map(str, range(1, 11)))
    assert states["colour"] == ("green", "mauve", "red")
    assert found["colour"].note == f"1 with under 5 cases; {raw.colour.isna().sum()} blank"
    assert model.fit_report.cases == ROWS
    told = " ".join(notices)
    assert all(words in told for words in ("serial (an identifier)", "zip, area, district are taken", '"unknown"'))


def test_na_among_text_is_told_of_and_rare_whole_numbers_are_counted(db, notices):
    cases = pandas.DataFrame({"region": ["NA", "EU", "AS"] * 5, "kids": [0] * 14 + [9], "size": ["NA", "1", "2"] * 5})
    assert uses(db.learn(cases, "m", max_parents=0))["kids"].note == "1 with under 5 cases"
    assert notices == ["The data frame: NA is read as a blank in region. If it is a state, use not_blank='NA'."]


def test_a_word_for_a_blank_can_be_a_state(run, folder):
    regions, bands = ["NA", "EU", "NA", "?"], ["[0 to 5)", "NA"]
    rows = [
        f"{regions[at % 4]},{bands[at % 2]},{at / 8 if at % 5 else 'NA'},{'NA' if at % 3 else 'N/A'}"
        for at in range(40)
    ]
    (folder / "cases.csv").write_text("\n".join(["region,band,size,rarely", *rows]))
    told = run("learn cases.csv --name m --not-blank na --max-parents 0 --bins size=2 --categorical rarely").stderr
    assert ("NA is read as a blank in" in told, "N/A is read as a blank in rarely" in told) == (False, True)
    assert 'among the numbers of size, "NA" is read as a blank' in told
    with connect("models.duckdb") as db:
        model = db["m"]
        assert (model.states["band"], len(model.states["size"])) == (("NA", "[0 to 5)"), 2)
        assert dict(model.query("region")) == pytest.approx({"EU": 11 / 32, "NA": 21 / 32}, abs=1e-3)


@pytest.mark.parametrize("word", ["", "None"])
def test_only_a_word_for_a_blank_can_be_made_a_state(db, raw, word):
    with pytest.raises(ArgumentError, match="not_blank= takes a word for a blank"):
        db.learn(raw, "m", not_blank=word)


def test_the_user_overrules(db, raw):
    model = db.learn(
        raw, "m", max_parents=0, ignore="Stars", categorical=["salary", "day"], bins={"zip": 3, "serial": 2}
    )
    states = model.network().states
    assert "stars" not in states
    assert [len(states[name]) for name in ("salary", "day", "zip")] == [14, raw.day.nunique(), 3]
    assert states["serial"] == ("(-inf, 560)", "[560, inf)")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ignore": "zip", "bins": {"zip": 3}}, "zip is in both ignore= and bins="),
        ({"ignore": "colour", "target": "colour"}, "colour is in both target= and ignore="),
        ({"target": "name"}, r"name cannot be predicted \(an identifier\)"),
        ({"bins": {"colour": 3}}, 'colour holds text such as "green"'),
        ({"categorical": "nothing"}, "nothing is empty"),
        ({"require": [("name", "zip")]}, r"no variables: name \(an identifier\)"),
        ({"count": "colour"}, "is not a number that is 0 or more|holds no cases"),
    ],
)
def test_what_cannot_be_done_is_named_and_nothing_is_stored(db, raw, settings, message):
    with pytest.raises(InputError, match=message):
        db.learn(raw, "m", **settings)
    assert db.list() == []


def test_a_misspelled_column_gets_a_hint(db, raw):
    with pytest.raises(UnknownNameError, match="Did you mean colour"):
        db.learn(raw, "m", ignore="color")


def test_a_table_with_nothing_to_learn_from_says_why(db, raw):
    with pytest.raises(InputError, match=r"no column to learn from: name \(an identifier\), same \(one value only\)"):
        db.learn(raw[["name", "same"]], "m")


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    ("name", "later"),
    [
        ("colour", ["red", None, "green"]),
        ("colour", ["mauve"]),
        ("colour", ["RED", "NA"]),
        ("colour", [f"shade {at}" for at in range(99)]),
        ("stars", [2, 1]),
        ("stars", range(50)),
        ("same", ["y"]),
    ],
)
def test_the_first_rows_do_not_decide_what_a_column_is(db, notices, tmp_path, monkeypatch, from_file, name, later):
    columns = {"colour": ["red", "green"], "stars": [1, 2, 3]} | ({"same": ["x"]} if name == "same" else {})
    rows = 30 + len(later)
    frame = pandas.DataFrame({column: (cells * rows)[:rows] for column, cells in columns.items()})
    frame.loc[30:, name] = list(later)
    frame.to_csv(path := tmp_path / "cases.csv", index=False)

    def learned():
        notices.clear()
        model = db.learn(path if from_file else frame, "m", max_parents=0, replace=True)
        return model.network(), model.learn_report.columns, list(notices)

    from_all_rows = learned()
    monkeypatch.setattr("jointdb.learning.columns.preparing._FIRST_ROWS", (10, 32))
    assert learned() == from_all_rows
