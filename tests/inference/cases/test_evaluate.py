"""The measures of `evaluate`, against scikit-learn's on probabilities from the oracle."""

import base64
import json
import math
import random
import re
from fractions import Fraction
from xml.etree import ElementTree

import numpy
import pandas
import pytest
from sklearn import calibration, metrics

import jointdb
from tests.oracle import Spec
from tests.strategies import to_network


def diagnosis(states, seed):
    """A target K with three signs, of which two share a table: so different findings tie."""
    chance = random.Random(seed)

    def sign():
        return {(k, s): Fraction(chance.randint(1, 30)) for k in states for s in "abc"}

    twin = sign()
    tables = [("conditional", ("K",), {(k,): Fraction(chance.randint(5, 30)) for k in states})]
    tables += [("conditional", ("K", name), weights) for name, weights in zip("XYZ", [twin, twin, sign()], strict=True)]
    return Spec({"K": tuple(states), **dict.fromkeys("XYZ", tuple("abc"))}, tables)


def drawn(spec, count, seed):
    chance, (worlds, weights) = random.Random(seed), zip(*spec.joint(), strict=True)
    rows = chance.choices(worlds, list(map(float, weights)), k=count)
    return [{name: state for name, state in row.items() if chance.random() > 0.2} for row in rows]


def check_against_scikit_learn(spec, cases, found):
    states, known = spec.states["K"], [case for case in cases if "K" in case]
    truth = numpy.array([states.index(case["K"]) for case in known])
    labels = list(range(len(states)))

    def shares(case):
        posterior = spec.posterior(["K"], given={name: [state] for name, state in case.items() if name != "K"})
        return [float(posterior[state,]) for state in states]

    model = numpy.array(list(map(shares, known)))
    for own, p in ((found.metrics, model), (found.baseline, numpy.array([shares({})] * len(known)))):
        assert own.accuracy == pytest.approx(metrics.accuracy_score(truth, p.argmax(1)))
        assert own.log_loss == pytest.approx(metrics.log_loss(truth, p, labels=labels))
        assert own.brier == pytest.approx(metrics.brier_score_loss(truth, p, labels=labels, scale_by_half=False))
        scores = p[:, 1] if len(states) == 2 else p
        assert own.auc == pytest.approx(metrics.roc_auc_score(truth, scores, multi_class="ovr"))
    assert (found.cases, found.unlabelled) == (len(known), len(cases) - len(known))
    confusion = metrics.confusion_matrix(truth, model.argmax(1), labels=labels)
    assert [list(row.values()) for row in found.confusion.values()] == confusion.tolist()
    happened, p = truth == model.argmax(1), model.max(1)
    if len(states) == 2:
        rarer = numpy.argmin(shares({}))
        assert found.calibrated_state == states[rarer]
        happened, p = truth == rarer, model[:, rarer]
    observed, predicted = calibration.calibration_curve(happened, p, n_bins=10, strategy="uniform")
    assert [band.observed for band in found.calibration] == pytest.approx(observed)
    assert [band.predicted for band in found.calibration] == pytest.approx(predicted)
    assert sum(band.cases for band in found.calibration) == len(known)


@pytest.mark.parametrize("states", [["no", "yes"], ["p", "q", "r", "s"]])
def test_the_measures_are_scikit_learns(db, states):
    cases = drawn(spec := diagnosis(states, seed=4), 150, seed=1)
    check_against_scikit_learn(spec, cases, db.save("m", to_network(spec)).evaluate(pandas.DataFrame(cases), "K"))


def signs(db, given_a, given_b, count=1, states=("a", "b")):
    """K with signs S0, S1, ..., each with these weights of y, n and never."""
    network = jointdb.Network()
    network.add("K", dict.fromkeys(states, 1))
    rows = {
        k: dict(zip(["y", "n", "never"], [*own, 0], strict=True))
        for k, own in zip(states, [given_a, given_b], strict=True)
    }
    for at in range(count):
        network.add(f"S{at}", rows, parents=["K"])
    return db.save("m", network)


def test_impossible_rows_are_set_apart_and_a_ruled_out_truth_is_an_infinite_loss(db, notices):
    cases = pandas.DataFrame({"K": ["a", "b", "a", "b"], "S0": ["y", "y", "never", "n"]})
    found = signs(db, [1, 1], [0, 1]).evaluate(cases, "K")
    assert (found.cases, found.impossible, found.metrics.ruled_out) == (3, 1, 1)
    assert (found.accuracy, found.log_loss) == (pytest.approx(2 / 3), math.inf)
    assert any(notice.startswith("1 of 4 rows are impossible") for notice in notices)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["log_loss"] is None


def test_a_truth_too_unlikely_for_a_double_has_a_finite_loss(db):
    cases = pandas.DataFrame({"K": ["b"], "S0": "y", "S1": "y"})
    found = signs(db, [1, 0], ["1e-200", 1], count=2).evaluate(cases, "K")
    assert (found.log_loss, found.auc) == (pytest.approx(400 * math.log(10)), None)


def test_cases_that_are_all_but_certain_keep_their_order(db):
    cases = pandas.DataFrame({"K": ["a", "b"], "S0": "y", "S1": ["y", None]})
    assert signs(db, [1, 0], ["1e-20", 1], count=2).evaluate(cases, "K").auc == 1


def test_numbers_fall_into_a_targets_ranges_and_unknown_values_can_be_blanks(db):
    model = signs(db, [9, 1], [1, 9], states=["[0, 18)", "[18, inf)"])
    cases = pandas.DataFrame({"K": [3, 18, 70.5, -1, 5], "S0": ["y", "n", "y", "y", "odd"]})
    found = model.evaluate(cases, "K", unknown="blank")
    assert found.confusion == {"[0, 18)": {"[0, 18)": 2, "[18, inf)": 0}, "[18, inf)": {"[0, 18)": 1, "[18, inf)": 1}}
    assert found.unlabelled == 1


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ({"S0": ["y"]}, "no column K to compare"),
        ({"K": [None], "S0": ["y"]}, "no row with a value for K"),
        ({"K": ["a"], "S0": ["never"]}, "every row .* is impossible"),
        ({"K": ["a"]}, "no evidence column.*other than the targets: S0"),
    ],
)
def test_cases_that_measure_nothing_are_refused(db, cases, message):
    with pytest.raises(jointdb.InputError, match=message):
        signs(db, [1, 1], [1, 2]).evaluate(pandas.DataFrame(cases), "K")


def test_a_notebook_shows_the_tables_and_a_point_for_each_band(db):
    model = signs(db, [9, 1], [1, 9], states=["<b>", "b"])
    html = model.evaluate(pandas.DataFrame({"K": ["<b>", "b"], "S0": ["y", "n"]}), "K")._repr_html_()
    assert "Confusion" in html
    assert "<b>" not in html
    plot = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]*)', html)[1]))
    assert len(plot.findall("{*}circle")) == 2
