"""A dense step gives the plain sum of products, however long its lists are and whatever they lack."""

import random
from collections import Counter

import duckdb
import pytest

from jointdb.sql.step import Operand, Routing, listed_step

TERM, LEFT, RIGHT = 1023, 3 << 10, 3 << 12


@pytest.mark.parametrize("length", [3, 40, 700])
@pytest.mark.parametrize("density", [1, 0.9, 0.05])
def test_inner_products_equal_the_sums(length, density):
    chance, connection, sides = random.Random(length), duckdb.connect(), []
    for name, shift in (("a", 10), ("b", 12)):
        keys = [kept << shift | t for kept in range(4) for t in range(length) if not kept or chance.random() < density]
        chance.shuffle(keys)
        sides.append({key: chance.randint(1, 99) for key in keys})
        connection.execute(
            f"CREATE TABLE {name} AS SELECT unnest($1)::BIGINT AS key, unnest($2)::DOUBLE AS w",
            [keys, list(sides[-1].values())],
        )
    expected = Counter()
    for key, weight in sides[0].items():
        for kept in range(4):
            expected[key & LEFT | kept << 12] += weight * sides[1].get(kept << 12 | key & TERM, 0)
    operands = Operand("a", LEFT | TERM), Operand("b", RIGHT | TERM)
    sql = listed_step(*operands, LEFT | RIGHT, range(length), Routing(), keep_tiny=False)
    assert dict(connection.execute(sql).fetchall()) == +expected
