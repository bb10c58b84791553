"""Learning for a target, on cases whose true probabilities are known."""

import math
import random

import pandas
import pytest

import jointdb
from jointdb.learning.target import building


def drawn(rows, seed):
    """Y depends on Level, and on whether A and B agree. Echo repeats Level with noise; Noise has nothing to say."""
    chance, records = random.Random(seed), []
    for _ in range(rows):
        a, b, level = chance.choice("pq"), chance.choice("pq"), chance.gauss(0, 1)
        truth = 1 / (1 + math.exp(-(1.5 * level + (0.5 if a == b else -2.5))))
        echo, noise = level + chance.gauss(0, 0.3), chance.choice("uvw")
        records.append((a, b, level, echo, noise, "yes" if chance.random() < truth else "no", truth))
    return pandas.DataFrame(records, columns=["A", "B", "Level", "Echo", "Noise", "Y", "truth"])


def predicted(model, cases):
    return model.score(cases.drop(columns=["Y", "truth"], errors="ignore"), "Y").to_pandas()["P(Y=yes)"]


def log_loss(chances, cases):
    return -sum(math.log(p if y == "yes" else 1 - p) for p, y in zip(chances, cases.Y, strict=True)) / len(cases)


def parents(model):
    return {table.variables[-1]: set(table.parents) for table in model.network().tables}


CASES, FRESH = drawn(900, 1).drop(columns="truth"), drawn(2_000, 2)
BEST = log_loss(FRESH.truth, FRESH)


@pytest.fixture(scope="module")
def model():
    with jointdb.connect(notify=lambda notice: None) as db:
        yield db.learn(CASES, "m", target="Y")


def test_the_predictions_are_near_the_truth_and_the_estimate_near_the_outcome(model):
    loss = log_loss(predicted(model, FRESH), FRESH)
    assert loss < BEST + 0.02
    assert model.learn_report.held_out.cases == len(CASES)
    assert model.learn_report.held_out.log_loss == pytest.approx(loss, abs=0.04)


@pytest.mark.parametrize("repeats", [40, 3_000])
def test_a_column_that_is_blank_for_a_whole_class_does_not_rule_that_class_out(db, repeats, hasty):
    cases = pandas.DataFrame({"Region": [None, "EU", None, "AS"] * repeats, "Y": ["a", "b", "c", "c"] * repeats})
    model = db.learn(cases, "m", target="Y")
    outcome, estimate = model.evaluate(cases, "Y"), model.learn_report.held_out
    assert outcome.log_loss < estimate.baseline_log_loss
    assert (estimate.log_loss, estimate.accuracy) == pytest.approx((outcome.log_loss, outcome.accuracy), abs=0.02)


def test_the_priors_are_those_of_the_cases(model):
    assert model.query("Y")["yes"] == pytest.approx((CASES.Y == "yes").mean(), abs=1e-4)
    assert model.query("A")["p"] == pytest.approx((CASES.A == "p").mean(), abs=0.02)


def test_a_related_column_stands_in_for_a_blank(model):
    assert log_loss(predicted(model, FRESH.assign(Level=None)), FRESH) < BEST + 0.045
    assert log_loss(predicted(model, FRESH.assign(Level=None, Echo=None)), FRESH) > BEST + 0.09


@pytest.mark.parametrize("tier", [[], [["A", "B", "Noise"], ["Y"]], [["A"], ["Y"], ["B", "Noise"]]])
def test_the_tables_give_exactly_the_fitted_score(db, monkeypatch, tier, hasty):
    fits, train = [], building.train
    monkeypatch.setattr(building, "train", lambda *given: fits.append((given[3], train(*given))) or fits[0][1])
    cases = CASES[["A", "B", "Noise", "Y"]]
    model = db.learn(cases, "m", target="Y", tier=tier)
    [(layout, trained)], states, rows = fits, model.network().states, cases.drop_duplicates(["A", "B", "Noise"])
    assert any(len(term.axes) == 2 for term in trained.terms)
    for (_, row), found in zip(rows.iterrows(), predicted(model, rows), strict=True):
        odds, weights = 0.0, iter(trained.weights)
        for term in trained.terms:
            cell = 0
            for name in (layout.names[variable] for variable in term.variables):
                cell = cell * len(states[name]) + states[name].index(row[name])
            odds += sum(shape.get(cell, 0) * (-next(weights) + next(weights)) for _, shape in term.shapes)
        assert found == pytest.approx(1 / (1 + math.exp(-odds)), rel=1e-6)


def test_a_target_in_the_last_tier_is_the_child_of_the_others(db, hasty):
    model = db.learn(CASES, "m", target="Y", tier=[["A", "B", "Level", "Echo", "Noise"], ["Y"]])
    assert parents(model)["Y"] >= {"A", "B", "Level"}
    assert log_loss(predicted(model, FRESH), FRESH) < BEST + 0.04


def test_required_and_forbidden_edges_and_the_most_parents_hold(db, notices, hasty):
    forbid = [("Y", "Echo"), ("Echo", "Y")]
    found = parents(db.learn(CASES[:200], "m", target="Y", require=[("Noise", "A")], forbid=forbid, max_parents=2))
    assert "Noise" in found["A"]
    assert "Y" not in found["Echo"] and "Echo" not in found["Y"]
    assert max(map(len, found.values())) == 2
    assert "has no room for Echo" in notices[-1]


def test_noise_gives_neither_confidence_nor_a_hopeful_estimate(db):
    chance = random.Random(3)
    cases = pandas.DataFrame({f"X{at}": [chance.random() for _ in range(1_150)] for at in range(12)})
    cases["Y"] = [chance.choice(["yes", "no"]) for _ in range(len(cases))]
    model = db.learn(cases[:150], "m", target="Y")
    assert log_loss(predicted(model, cases[150:]), cases[150:]) < math.log(2) + 0.04
    assert model.learn_report.held_out.log_loss > math.log(2) - 0.03


def test_a_large_table_is_sampled_without_bias(db, monkeypatch, hasty):
    monkeypatch.setattr("jointdb.learning.target.folds._MOST_CELLS", 0)
    monkeypatch.setattr("jointdb.learning.target.folds._FEWEST_SAMPLED", 500)
    model = db.learn(CASES, "m", target="Y")
    assert model.learn_report.held_out.cases == pytest.approx(500, abs=1)
    assert log_loss(predicted(model, FRESH), FRESH) < BEST + 0.04


def test_a_few_rows_with_blanks_give_a_model_and_no_estimate(db):
    cases = pandas.DataFrame({"A": ["p", "p", "q", None, "q"], "Y": ["yes", "yes", "no", "no", None]})
    model = db.learn(cases, "m", target="Y")
    assert 0.5 < model.query("Y", given={"A": "p"})["yes"] < 0.9
    assert model.learn_report.held_out is None
