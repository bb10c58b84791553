import itertools
import random
from collections import Counter

import pytest

from tests.learning.search.cases import (
    as_if_many,
    best_bic,
    bic,
    blanked,
    drawn,
    edges_of,
    learned,
    links_of,
    random_parents,
)

FORKED = {"A": [], "B": ["A"], "C": [], "D": ["B", "C"], "E": ["D"], "F": ["E"]}


@pytest.mark.parametrize("seed", range(4))
def test_the_graph_has_the_best_bic_of_all(seed):
    rows = drawn(random_parents("ABCDE", seed, most=3), 600, seed, states=2 + seed % 2)
    graph = learned(rows, "ABCDE")
    assert graph.bic == pytest.approx(bic(rows, "ABCDE", graph.parents), abs=1e-6)
    assert graph.bic == pytest.approx(best_bic(rows, "ABCDE"), abs=1e-6)


def test_a_common_effect_is_found_and_the_open_direction_is_named():
    graph = learned(drawn(FORKED, 3000, 1), "ABCDEF")
    assert list(map(set, graph.undecided)) == [{"A", "B"}]
    assert edges_of(graph.parents) - set(graph.undecided) == edges_of(FORKED) - {("A", "B")}


@pytest.mark.parametrize(("count", "states", "are_many"), [(1500, 2, False), (5000, 3, True)])
def test_a_network_too_wide_to_try_every_parent_is_found(monkeypatch, count, states, are_many):
    if are_many:
        as_if_many(monkeypatch, count / 10)
    names = [f"V{at}" for at in range(45)]
    parents = random_parents(names, 2)
    rows = drawn(parents, count, 2, states=states, noise=0.3)
    graph = learned(rows, names)
    assert graph.bic >= bic(rows, names, parents) - 1e-6
    assert len(links_of(graph.parents) ^ links_of(parents)) <= 4


def test_edges_too_weak_to_show_in_the_sample_are_found(monkeypatch):
    as_if_many(monkeypatch, 50)
    rows = drawn(FORKED, 6000, 1, noise=0.85)
    graph = learned(rows, "ABCDEF", required=[("C", "D")], forbidden=[("F", "E")])
    assert links_of(graph.parents) == links_of(FORKED)
    assert {("C", "D"), ("E", "F")} <= edges_of(graph.parents)
    assert graph.bic == pytest.approx(bic(rows, "ABCDEF", graph.parents), abs=1e-6)


def test_an_effect_that_neither_cause_shows_alone_is_found():
    rows = {(a, b, c, d): 90 if (a == b) == (c == 1) else 10 for a, b, c, d in itertools.product((1, 2), repeat=4)}
    assert learned(rows, "ABCD").bic == pytest.approx(best_bic(rows, "ABCD"))


def test_a_parent_that_shows_only_beside_another_is_found_among_many():
    chance, rows = random.Random(1), []
    for _ in range(1000):
        a, b, *others = (chance.randint(1, 2) for _ in range(40))
        rows.append(
            (a, b, 1 if chance.random() < {(1, 1): 0.5, (1, 2): 0.95, (2, 1): 0.5, (2, 2): 0.05}[a, b] else 2, *others)
        )
    assert set(learned(rows, ["A", "B", "C", *map(str, range(38))]).parents["C"]) >= {"A", "B"}


@pytest.mark.parametrize("are_many", [False, True])
def test_the_order_of_rows_and_columns_their_names_and_the_threads_change_nothing(monkeypatch, are_many):
    if are_many:
        as_if_many(monkeypatch, 40)
        monkeypatch.setattr("jointdb.learning.search.candidates.LARGE_FAMILY", 2)
    names = "ABCDEFGHIJ"
    rows = drawn(random_parents(names, 3), 60, 3)
    rows += [tuple(3 - code for code in row) for row in rows]  # Now every column has the same counts.
    expected = learned(rows, names)
    assert expected.undecided
    for seed in range(3):
        chance = random.Random(seed)
        places, aliases = chance.sample(range(10), 10), chance.sample("qrstuvwxyz", 10)
        shuffled = [tuple(row[place] for place in places) for row in chance.sample(rows, len(rows))]
        graph = learned(shuffled, aliases, threads=seed + 1)
        name = {alias: names[place] for alias, place in zip(aliases, places, strict=True)}
        assert {(name[a], name[b]) for a, b in edges_of(graph.parents)} == edges_of(expected.parents)
        assert graph.bic == expected.bic


def test_twin_columns_give_the_same_graph_in_either_order():
    rows = [(a, a, b) for a, b in drawn({"A": [], "B": ["A"]}, 200, 1)]
    assert learned(rows, ["A", "Twin", "B"]).parents == learned(rows, ["Twin", "A", "B"]).parents


def test_weights_count_as_cases():
    rows = {(1, 1): 3, (1, 2): 2, (2, 1): 2, (2, 2): 3, (3, 1): 0}
    assert not edges_of(learned(rows, "AB").parents)
    heavy = {row: weight * 100.25 for row, weight in rows.items()}
    graph = learned(heavy, "AB")
    assert links_of(graph.parents) == {frozenset("AB")}
    assert graph.bic == pytest.approx(best_bic(heavy, "AB"))


@pytest.mark.parametrize("seed", range(3))
def test_blanks_make_no_false_edges(monkeypatch, seed):
    if seed == 2:
        as_if_many(monkeypatch, 500)
    graph = learned(blanked(drawn(FORKED, 8000, seed), 0.3, seed), "ABCDEF")
    assert links_of(graph.parents) == links_of(FORKED)


def test_columns_that_are_blank_together_do_not_seem_related():
    rows = drawn({"A": [], "B": [], "C": []}, 2000, 1)
    assert not edges_of(
        learned([(0, 0, c) if at % 2 else (a, b, c) for at, (a, b, c) in enumerate(rows)], "ABC").parents
    )


def test_edges_are_found_though_no_row_is_complete():
    rows = drawn({"A": [], "B": ["A"], "C": ["A"]}, 1000, 1)
    rows = [(a, b, 0) if at % 2 else (a, 0, c) for at, (a, b, c) in enumerate(rows)]
    assert links_of(learned(rows, "ABC").parents) == {frozenset("AB"), frozenset("AC")}


@pytest.mark.parametrize("rows", [[(1,), (2,)], [(1, 1)], [(1, 1), (1, 2)], Counter({(1, 1): 0.25, (2, 2): 0.25})])
def test_the_least_tables_give_a_graph(rows):
    names = "AB"[: len(next(iter(rows)))]
    assert sorted(learned(rows, names).parents) == list(names)
