"""The scoring and fitting tests again, on real Spark."""

import gc
import os
import random
import shutil
import socket
import subprocess
import sys

import duckdb
import pytest

import jointdb
from jointdb.engines.spark import SparkEngine
from tests.inference.cases import test_evaluate
from tests.inference.cases.test_against_oracle import check_one_em_step, check_scores, random_cases
from tests.learning.search.cases import as_if_many, blanked, drawn, learned, links_of
from tests.strategies import EXTREME, ORDINARY, random_spec, to_network

pytestmark = pytest.mark.timeout(600)
LOOPBACK = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}


@pytest.fixture(scope="module")
def installed():
    pytest.importorskip("pyspark", reason='Spark is not installed: pip install ".[spark]"')
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")


@pytest.fixture(scope="module")
def connect_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="module")
def spark(installed, connect_port, tmp_path_factory):
    """A local[2] session, which also serves Spark Connect."""
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(connect_port),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=["columns", "joins"])
def form(request, monkeypatch):
    if request.param == "joins":
        monkeypatch.setattr("jointdb.sql.dialect.SparkDialect.most_terms", -1)


def leftovers(spark):
    return len(spark.sparkContext._jsc.getPersistentRDDs()), [
        t.name for t in spark.catalog.listTables() if t.isTemporary
    ]


def jointdb_process(*words, status=0, env=LOOPBACK):
    done = subprocess.run(
        [sys.executable, "-m", "jointdb", *words], capture_output=True, text=True, timeout=500, env=env
    )
    assert done.returncode == status, done.stderr[-2000:]
    return done


def scores_in(path):
    with duckdb.connect() as plain:
        return plain.execute(
            'SELECT pump, "P(Bearing=ok)", log_evidence FROM query_table(?) ORDER BY 1', [path]
        ).fetchall()


def assert_same_scores(path, expected_path):
    for found, expected in zip(scores_in(path), scores_in(expected_path), strict=True):
        assert found[0] == expected[0]
        assert found[1:] == pytest.approx(expected[1:], abs=1e-12)


@pytest.mark.parametrize(("seed", "weights"), [(3, ORDINARY), (8, EXTREME), (5, EXTREME)])
def test_scores_and_printed_sql_match_the_oracle(db, spark, form, tmp_path, seed, weights):
    chance = random.Random(seed)
    spec = random_spec(chance, 5, weights)
    model = db.save("m", to_network(spec))
    columns, cases = random_cases(chance, spec, path := tmp_path / "cases.csv", hidden=0.1)
    frame = spark.read.csv(str(path), header=True)
    scored = model.score(frame, columns[-1:])
    check_scores(spec, columns[-1:], cases, scored.columns, scored.collect())
    frame.createOrReplaceTempView("cases")
    printed = spark.sql(model.score(path, columns[-1:], sql=True, dialect="spark"))
    check_scores(spec, columns[-1:], cases, printed.columns, printed.collect())
    spark.catalog.dropTempView("cases")


def test_evaluate_matches_scikit_learn(db, spark):
    cases = test_evaluate.drawn(spec := test_evaluate.diagnosis(["p", "q", "r"], seed=4), 60, seed=1)
    frame = spark.createDataFrame(
        [tuple(map(case.get, "KXYZ")) for case in cases], "K string, X string, Y string, Z string"
    )
    test_evaluate.check_against_scikit_learn(spec, cases, db.save("m", to_network(spec)).evaluate(frame, "K"))


def test_impute_keeps_types_and_follows_interventions(db, spark):
    network = jointdb.Network()
    network.add("K", {"a": 2, "b": 1})
    network.add("Age", {"a": {"<18": 9, ">=18": 1}, "b": {"<18": 1, ">=18": 9}}, parents=["K"])
    rows = [(1, "a", 7, None), (2, None, 40, None), (3, "a", None, None), (4, None, None, "b"), (5, "odd", None, None)]
    frame = spark.createDataFrame(rows, "id int, K string, Age int, `do(K)` string")
    filled = db.save("m", network).impute(frame, unknown="blank")
    assert filled.dtypes == frame.dtypes
    assert [row[1:3] for row in sorted(filled.collect())] == [("a", 7), ("b", 40), ("a", 7), ("b", 40), ("odd", 7)]


def test_each_em_iteration_is_the_textbook_one(db, spark, form, tmp_path):
    chance = random.Random(4)
    spec = random_spec(chance, 3, kinds=["bayes"])
    _, cases = random_cases(chance, spec, path := tmp_path / "cases.csv", hidden=0)
    check_one_em_step(db, cases, spark.read.csv(str(path), header=True), spec)


def test_counts_from_typed_columns_match_duckdb(db, spark):
    rows = "VALUES (true, 1.0e0, 'it`s {a}', 3), (false, 2.0e0, '${x}', 1), (true, 2.0e0, 'b', 2)".replace(
        "$", "$' || '"
    )
    query = f"SELECT * FROM ({rows}) AS t(A, B, C, n)"
    fitted = [
        db.fit(cases, [("A", "B"), ("B", "C")], name, count="n").network()
        for name, cases in {"here": db.sql(query), "there": spark.sql(query)}.items()
    ]
    assert fitted[0] == fitted[1]
    assert fitted[1].states == {"A": ("False", "True"), "B": ("1", "2"), "C": ("${x}", "b", "it`s {a}")}


def test_the_search_finds_the_same_graph_as_on_duckdb(spark, monkeypatch):
    monkeypatch.setattr("jointdb.learning.search.climbing.ROUNDS", (0, 0))
    as_if_many(monkeypatch, 200)
    rows = blanked(drawn({"A": [], "B": [], "C": ["A", "B"]}, 300, 1), 0.05, 1)
    rows += [tuple((3 - code) % 3 for code in row) for row in rows]  # The columns' order then takes a statement.
    graph, expected = learned(rows, "ABC", engine=SparkEngine(spark)), learned(rows, "ABC")
    assert graph.parents == expected.parents
    assert links_of(graph.parents) >= {frozenset("AC"), frozenset("BC")}
    assert graph.bic == pytest.approx(expected.bic)


def test_nothing_is_left_behind_after_success_or_failure(db, cold, spark, tmp_path):
    gc.collect()
    before = leftovers(spark)
    cold.score(spark.sql("SELECT 'Yes' AS Sneezed"), "Cold", out=str(tmp_path / "out.parquet"))
    with pytest.raises(
        jointdb.InputError, match=r'"Yess" in the column Sneezed is no state of Sneezed\. Did you mean Yes'
    ):
        cold.score(spark.sql("SELECT 'Yess' AS Sneezed"), "Cold")
    db.fit(
        spark.sql("SELECT * FROM VALUES ('Yes', NULL), ('No', 'No') AS t(Cold, Sneezed)"), cold, "m", max_iterations=1
    )
    after = leftovers(spark)
    assert after[0] <= before[0]
    assert after[1] == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Claims in May,\nA,B\nx,1\ny,2\n", '"Claims in May" looks like'),
        ("A,B\n(kind),(kg)\nx,1\ny,2\n", r'"\(kind\),\(kg\)" looks like'),
        ("A,B\nx,1\n# checked twice,\ny,2\n", '"# checked twice" looks like'),
        ("A,B\nx,1\nA,B\ny,2\n", '"A" looks like'),
        ("A,B\nx,1\ny,2\nTotal,3\n", '"Total" looks like'),
        ("A,B\nx,1\ny,2\nSource: the ward,\n", '"Source: the ward" looks like'),
        ("A,B\nx,1\ny,2\n\nConfidential\n", "MALFORMED"),
        ("A,B\nné,1\ny,2\n", "name its encoding"),
    ],
)
def test_clutter_in_a_csv_file_is_refused(db, spark, tmp_path, content, message):
    (path := tmp_path / "cases.csv").write_text(content, encoding="cp1252")
    with pytest.raises(jointdb.JointDBError, match=message):
        db.fit(path, [("A", "B")], "m", spark=spark)


def test_states_that_resemble_clutter_are_cases(db, spark, tmp_path):
    (path := tmp_path / "cases.csv").write_text("A,B\nTotal,1\n#red,2\nTotal,2\n")
    assert db.fit(path, [("A", "B")], "m", spark=spark).states["A"] == ("#red", "Total")


def test_the_plan_runs_no_python(cold, spark):
    scored = cold.score(spark.sql("SELECT 'Yes' AS Sneezed"), "Cold")
    assert "Python" not in scored._jdf.queryExecution().executedPlan().toString()
    assert scored.collect()[0]["P(Cold=Yes)"] == pytest.approx(86 / 113)


@pytest.mark.parametrize(("most", "join"), [(100, "BroadcastHashJoin"), (0, "ShuffledHashJoin")])
def test_the_cases_are_never_the_side_that_is_broadcast(cold, spark, monkeypatch, most, join):
    monkeypatch.setattr("jointdb.sql.dialect._MOST_BROADCAST", most)
    scored = cold.score(spark.range(2).selectExpr("if(id = 0, 'Yes', 'No') AS Sneezed"), "Cold")
    plan = scored._jdf.queryExecution().executedPlan().toString()
    assert join in plan
    assert "BuildLeft" not in plan


def test_tables_in_the_catalogue_and_no_overwriting(pump, spark, folder):
    spark.read.csv(str(folder / "pump/cases.csv"), header=True).write.saveAsTable("inspections")
    pump.score("inspections", "Bearing", out="scored", spark=spark)
    assert spark.table("scored").count() == 12
    with pytest.raises(jointdb.JointDBError, match="already exists"):
        pump.score("inspections", "Bearing", out="inspections", spark=spark)


def test_spark_connect(spark, connect_port, run, folder):
    run("score ./pump pump/cases.csv --target Bearing -o here.csv")
    url, out = f"sc://127.0.0.1:{connect_port}", str(folder / "there.csv")
    jointdb_process("score", "./pump", str(folder / "pump/cases.csv"), "--target", "Bearing", "-o", out, "--spark", url)
    assert_same_scores("there.csv/*.csv", "here.csv")


def test_a_cluster_of_two_executors(installed, run):
    run("score ./pump pump/cases.csv --target Bearing -o here.parquet")
    cluster = ["--spark", "local-cluster[2,1,1024]"]
    jointdb_process("score", "./pump", "pump/cases.csv", "--target", "Bearing", "-o", "there.parquet", *cluster)
    assert_same_scores("there.parquet/*.parquet", "here.parquet")


def test_without_java_the_message_says_so(installed, folder):
    words = ["score", "./pump", "pump/cases.csv", "--target", "Bearing", "-o", "x.parquet", "--spark", "local"]
    assert "needs Java" in jointdb_process(*words, status=1, env={**LOOPBACK, "JAVA_HOME": str(folder)}).stderr


def test_without_the_extra_the_message_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    assert '".[spark]"' in run("score ./pump pump/cases.csv --target Bearing -o x.parquet --spark local", 1).stderr


def test_learning_for_a_target_gives_the_same_model_as_on_duckdb(db, spark, monkeypatch):
    for name, value in {"_ROUNDS": 2, "_ROUNDS_THAT_ADD": (0,), "_STEPS": 2}.items():
        monkeypatch.setattr(f"jointdb.learning.target.training.{name}", value)
    query = (
        "SELECT concat('r', i) AS Name, i % 2 AS A, nullif(i % 23, 7) / 2e0 AS B, "
        "CASE WHEN (i % 2 = 0) = (i % 23 > 11) THEN 'yes' ELSE 'no' END AS Y FROM range(120) AS t(i)"
    )
    here, there = (
        db.learn(cases, name, target="Y") for name, cases in {"here": db.sql(query), "there": spark.sql(query)}.items()
    )
    assert there.learn_report.columns == here.learn_report.columns
    assert there.learn_report.held_out.log_loss == pytest.approx(here.learn_report.held_out.log_loss, abs=1e-6)
    assert there.query("Y", given={"A": 0, "B": 10})["yes"] == pytest.approx(
        here.query("Y", given={"A": 0, "B": 10})["yes"], abs=1e-6
    )
