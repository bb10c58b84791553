"""Coded cases for the search, and BIC worked out plainly. A row is a tuple of codes, with 0 for a blank."""

import itertools
import math
import random
from collections import Counter

import duckdb

from jointdb.cases.distinct import Distinct
from jointdb.engines.duck import DuckEngine
from jointdb.learning.search.constraints import Constraints
from jointdb.learning.search.graph import find_graph


def distinct_of(engine, rows):
    """`rows` is a list, or a mapping from each row to its weight."""
    weights = Counter(rows)
    columns = list(zip(*weights, strict=True))
    kinds = {"n": "DOUBLE"} | {f"f{at}": "INTEGER" for at in range(len(columns))}
    table = engine.upload(kinds, [(float(weight), *row) for row, weight in weights.items()])
    shares = {
        at: [column.count(code) / len(column) for code in range(max(column) + 1)] for at, column in enumerate(columns)
    }
    return Distinct(engine, engine.dialect, table, len(weights), sum(weights.values()), shares)


def learned(rows, names, threads=1, engine=None, **constraints):
    with duckdb.connect(config={"threads": threads}) as connection:
        local = DuckEngine(connection)
        engine = engine or local
        with engine.scope():
            checked = Constraints(**constraints).checked(list(names), "cases.csv")
            return find_graph(distinct_of(engine, rows), dict(enumerate(names)), checked, 0, local)


def as_if_many(monkeypatch, sampled):
    """Have a small table searched as one of millions is: first on so many of its cases."""
    monkeypatch.setattr("jointdb.learning.search.columns.ROWS_WORTH_A_SAMPLE", 0)
    monkeypatch.setattr("jointdb.learning.search.climbing.SAMPLE_CASES", sampled)
    monkeypatch.setattr("jointdb.learning.search.candidates.DEAR_FAMILY", 10)


def edges_of(parents):
    return {(parent, child) for child, own in parents.items() for parent in own}


def links_of(parents):
    return set(map(frozenset, edges_of(parents)))


def drawn(parents, count, seed, states=2, noise=0.25):
    """Each variable copies one of its parents, or else is random. `parents` lists parents before their children."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        row = {}
        for child, own in parents.items():
            row[child] = row[chance.choice(own)] if own and chance.random() > noise else chance.randint(1, states)
        rows.append(tuple(row.values()))
    return rows


def blanked(rows, share, seed):
    chance = random.Random(seed)
    return [tuple(0 if chance.random() < share else code for code in row) for row in rows]


def random_parents(names, seed, most=2):
    chance = random.Random(seed)
    return {name: chance.sample(names[:at], min(at, chance.randint(1, most))) for at, name in enumerate(names)}


def family_bic(rows, names, child, parents):
    weights, places = Counter(rows), [names.index(name) for name in (*parents, child)]
    cells, totals = Counter(), Counter()
    for row, weight in weights.items():
        cell = tuple(row[place] for place in places)
        cells[cell] += weight
        totals[cell[:-1]] += weight
    *sizes, size = (max(row[place] for row in weights) for place in places)
    fit = sum(count * math.log(count / totals[cell[:-1]]) for cell, count in cells.items() if count)
    return fit - math.log(sum(weights.values())) / 2 * math.prod(sizes) * (size - 1)


def bic(rows, names, parents):
    return sum(family_bic(rows, names, child, own) for child, own in parents.items())


def subsets(items):
    return [chosen for size in range(len(items) + 1) for chosen in itertools.combinations(items, size)]


def best_bic(rows, names, allowed=lambda child, parents: True):
    """By trying every set of parents in every order."""
    scores = {
        child: {own: family_bic(rows, names, child, own) for own in subsets(others) if allowed(child, own)}
        for child in names
        for others in [[name for name in names if name != child]]
    }

    def best(child, earlier):
        return max((score for own, score in scores[child].items() if earlier.issuperset(own)), default=-math.inf)

    return max(
        sum(best(child, set(order[:at])) for at, child in enumerate(order)) for order in itertools.permutations(names)
    )
