"""Which files open, and what is never touched."""

import gzip
import random
from fractions import Fraction
from pathlib import Path

import duckdb
import pytest
import sqlalchemy as sa
from alembic.script import ScriptDirectory

import jointdb
from jointdb.installation import shipped
from jointdb.store import migrate, schema
from jointdb.store.file import FORMAT

FIXTURES = Path(__file__).with_name("fixtures")


def plain(*statements, path="models.duckdb"):
    with duckdb.connect(path) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def test_the_migrations_make_the_tables_that_a_new_store_gets(db):
    def described(connection):
        return [connection.exec_driver_sql(f"DESCRIBE _jointdb.{t.name}").all() for t in schema.metadata.sorted_tables]

    assert int(ScriptDirectory(str(shipped("migrations"))).get_current_head()) == FORMAT
    with db.engine.connect() as new, sa.create_engine("duckdb+jointdb://").begin() as migrated:
        migrated.exec_driver_sql("CREATE SCHEMA _jointdb")
        migrate.run_revisions(migrated)
        assert described(migrated) == described(new)


def unpacked(version, folder):
    path = folder / "old.duckdb"
    path.write_bytes(gzip.decompress((FIXTURES / f"format_{version}.duckdb.gz").read_bytes()))
    return path


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_store_of_each_format_gives_the_same_answers(tmp_path, version):
    with jointdb.connect(unpacked(version, tmp_path)) as db:
        assert set(db.list()) >= {"cold", "dentist", "dice", "rare_condition"}
        assert db["cold"].query("Cold", given={"Sneezed": "Yes"}, exact=True)["Yes"] == Fraction(86, 113)
        assert db["dentist"].query("Cavity", given={"Toothache": 1})[1] == pytest.approx(0.6)
        assert db["dice"].query("First", where="First > 9 AND Second = First")[10] == pytest.approx(1 / 11)
        assert db["rare_condition"].query("Sick", given={"Test": "pos"}, exact=True)["yes"] == Fraction(199, 30198)
        db.load({"Cold": db.sql("SELECT unnest(['No', 'Yes']) AS Cold, 0.5 AS p")}, name="cold", update=True)
        assert db.sql("FROM sneezers").fetchall() == [("No", pytest.approx(3 / 89)), ("Yes", pytest.approx(86 / 89))]
        assert db.sql("FROM notes").fetchall() == [("kept",)]


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_a_store_keeps_versions_order_noisy_tables_decisions_and_fits(tmp_path, version):
    with jointdb.connect(unpacked(version, tmp_path), read_only=True) as db:
        assert [db[f"cold@{number}"].query("Cold")["Yes"] for number in (1, 2, 3)] == pytest.approx([0.1, 0.25, 0.1])
        renamed, _ = db.diff("risk@1", "risk").to_dict()["structure"]
        assert renamed == {"change": "variable renamed", "old": "Danger", "new": "Threat"}
        harm = db["risk"].query("Harm", given={"Age": 30}, where="Threat >= 'Medium'", exact=True)
        assert harm["yes"] == 1 - Fraction(9, 10) * (1 - Fraction(2, 5) * Fraction(1, 2))
        assert db["launch"].decide().expected_utility == pytest.approx(96.75, abs=0.01)
        assert db["fitted"].fit_report.cases == 4
        counts = "SELECT states['Cold'], cases FROM fitted_counts WHERE view_name = 'Cold' ORDER BY 1"
        assert db.sql(counts).fetchall() == [("No", 3), ("Yes", 1)]


def newer(path):
    plain("UPDATE _jointdb.alembic_version SET version_num = '9999'", path=path)


def scrambled(path):
    data = path.read_bytes()
    path.write_bytes(data[:12288] + random.Random(0).randbytes(len(data) - 12288))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "newer release"),
        (lambda path: path.write_text("Cold,p\nNo,1\n" * 500), "not a jointdb store"),
        (lambda path: path.write_bytes(b""), "not a jointdb store"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (scrambled, "damaged"),
    ],
)
@pytest.mark.parametrize("line", ["query cold Cold", "load ./dice", "drop cold"])
def test_a_file_that_cannot_be_used_is_refused_and_left_untouched(run, folder, spoil, message, line):
    run("load ./cold")
    spoil(path := folder / "models.duckdb")
    before = path.read_bytes()
    assert message in run(line, 1).stderr
    assert path.read_bytes() == before
    assert not list(folder.glob("*.wal"))


def test_a_csv_file_is_no_store(run):
    assert "not a jointdb store" in run("load ./cold --db cold/Cold.csv", 1).stderr


@pytest.mark.parametrize(
    "line",
    ["query cold Cold", "show cold", "drop cold", "load ./missing", "fit nothing.csv --structure ./cold --name m"],
)
def test_a_command_that_fails_or_only_reads_makes_no_store(run, folder, line):
    run(line, 1)
    run("list")
    run("query ./cold Cold")
    assert not list(folder.glob("*.duckdb*"))


@pytest.mark.parametrize("line", ["list", "drop cold", "load cold/Cold.csv --name cold --update"])
def test_only_loading_a_model_turns_a_duckdb_file_into_a_store(run, folder, line):
    plain("CREATE TABLE mine AS SELECT 1")
    before = (folder / "models.duckdb").read_bytes()
    assert "not a jointdb store" in run(line, 1).stderr
    assert (folder / "models.duckdb").read_bytes() == before


def test_users_own_tables_survive_every_command(run):
    mine = ["models", "main.cold", "models.cold.notes"]
    plain("CREATE SCHEMA cold", *(f"CREATE TABLE {name} AS SELECT 7" for name in mine), "CREATE MACRO cold.f() AS 7")
    for line in [
        "load ./cold",
        "load ./dice --name cold --replace",
        "load ./dentist --name COLD --replace",
        "drop cold",
    ]:
        run(line)
        assert [plain(f"FROM {name}") for name in [*mine, "(SELECT cold.f())"]] == [[(7,)]] * 4


def test_a_view_never_replaces_a_users_table(run):
    plain("CREATE SCHEMA cold", "CREATE TABLE cold.sneezed AS SELECT 7", "CREATE VIEW mine AS SELECT 7")
    assert "your own cold.Sneezed" in run("load ./cold", 1).stderr
    run("load ./cold --name other")
    assert "already has" in run("query other Cold --save-as Mine", 1).stderr
    run("query other Cold --save-as saved")
    plain("CREATE OR REPLACE VIEW saved AS SELECT 7", 'CREATE OR REPLACE VIEW other."Cold" AS SELECT 7')
    run("drop other")
    assert [plain(f"FROM {name}") for name in ("cold.sneezed", "mine", "saved")] == [[(7,)]] * 3


@pytest.mark.parametrize("name", ["main", "TEMP", "jointdb", "", " padded"])
def test_reserved_names_are_refused(db, folder, name):
    with pytest.raises(jointdb.StoreError, match="cannot be called"):
        db.load("cold", name=name)
    assert db.list() == []


def test_odd_names_stay_text(db):
    names = [
        'a"b',
        "it's",
        "x; DROP TABLE t; --",
        ":bound",
        "100%s",
        "$1",
        "?",
        "{0}",
        "line\nbreak",
        "p",
        "P",
        "joint",
    ]
    network = jointdb.Network()
    for at, name in enumerate(names):
        network.add(name, lambda *_: dict.fromkeys(names[:3], 1), parents=names[max(at - 1, 0) : at])
    model = db.save('it\'s "odd" :x %s ?', network)
    assert model.network() == network
    evidence = {"given": {names[0]: names[1]}, "where": "\"it's\" <> 'a\"b'"}
    expected = model.query(names[-4:], save_as='a"view', **evidence)
    for sql in (model.query(names[-4:], sql=True, **evidence), 'FROM "a""view"'):
        assert {row[:-1]: row[-1] for row in db.sql(sql)} == pytest.approx(dict(expected))
    db.drop(model.name)
    assert db.list() == []


def test_weights_are_kept_exactly_as_typed(db):
    network = jointdb.Network()
    network.add("X", {"a": "1/3", "b": "1e-400", "c": "0.10", "d": 0}, weights=True)
    assert db.save("m", network).network() == network
    assert db["m"].query("X").rows[1].log_p == pytest.approx(-920.1978, abs=1e-3)


@pytest.mark.parametrize("order", [[0, 1, 0, 2], [0, 0]])
def test_a_stored_order_that_repeats_a_node_is_not_used(folder, order):
    with jointdb.connect("models.duckdb") as db:
        expected = dict(db.load("cold").query("Cold", given={"Sneezed": "Yes"}))
    with duckdb.connect("models.duckdb") as raw:
        raw.execute("UPDATE _jointdb.models SET plan = ?", [order])
    with jointdb.connect("models.duckdb") as db:
        assert not db._session.catalog("cold").order
        assert dict(db["cold"].query("Cold", given={"Sneezed": "Yes"})) == expected
