"""The sum of n * ln(n) over the counts of a set of variables, for thousands of sets in a few statements.

Reading every case for every set would be slow. So the cases are counted by covers, and each set is then summed out of
its cover's small table.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import batched

from jointdb.learning.search.bits import EVERY_VARIABLE, union
from jointdb.learning.search.columns import Columns
from jointdb.learning.search.covers import Covers
from jointdb.learning.search.words import Words
from jointdb.sql.text import balanced

CELLS_TO_A_BRANCH = 80_000
"""The combinations that one GROUP BY counts at once, of one cover or of many."""
CELLS_TO_A_STATEMENT = 1_000_000
ROWS_TO_KEEP_A_TABLE = 30_000
"""Later sets often fit in earlier covers, but reading one more table of those pays only where the cases are many."""
MOST_KEPT_COLUMNS = 60
"""Of all those tables together, to bound their memory."""
UNITS = 2**44
"""Sums are whole numbers, in which one nat for each case is this much. So they add up alike in any order, and graphs
that fit equally well tie exactly."""

_FEWEST_BRANCHES, _COVERS_WORTH_A_BRANCH, _TERMS_WORTH_A_BRANCH = 4, 5, 40

Term = tuple[int, int]
"""The set of variables to count by, and the set that must not be blank in a row for it to count."""


class Counts:
    """Remembers each term that it has counted. Its tables last until the engine's innermost scope ends."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self.engine = columns, columns.engine
        self.sums: dict[Term, int] = {}
        """The sum of n * ln(n / total), in `UNITS`."""
        self.cases: dict[int, float] = {}
        """For a set of variables, the number of cases in which none of them is blank."""
        self._words, self._covers = Words(columns), Covers(columns)
        self._tables: dict[str, range] = {}
        """Each table of counts that is still kept, oldest first, with its covers."""

    def count(self, terms: Iterable[Term]) -> None:
        """Count those that are new. It is quickest when terms that follow each other share most of their variables."""
        new = [term for term in dict.fromkeys(terms) if term not in self.sums]
        first_new = len(self._covers.variables)
        waiting: dict[int, list[Term]] = defaultdict(list)
        for term, cover in zip(new, self._covers.find(kept | shown for kept, shown in new), strict=True):
            waiting[cover].append(term)
        uncounted = range(first_new, len(self._covers.variables))
        step = max(1, int(CELLS_TO_A_STATEMENT / self._covers.most_cells))
        while waiting:
            covers, uncounted = uncounted[:step], uncounted[step:]
            if covers:
                self._tables[self._count_covers(covers)] = covers
            self._sum_out({cover: waiting.pop(cover) for cover in sorted(waiting) if cover not in uncounted})
            self._drop_old_tables()

    def _count_covers(self, covers: range) -> str:
        """A table of the count `n` of each combination of each `cover`, as words that keep only its variables."""
        words = self._words_of(covers)
        masks = self.engine.upload(
            dict.fromkeys(["cover", *_named("m", words)], "BIGINT"),
            [(cover, *self._words.masks(self._covers.variables[cover], words)) for cover in covers],
        )
        branches = []
        for run in self._runs(covers):
            own = self._words_of(run)
            items = _word_items(words, own, _masked)
            hint = self.engine.dialect.join_hint("masks", len(run))
            branches.append(
                f"SELECT {hint}{', '.join(['cover', *items])}, sum(n) AS n\n"
                f"FROM {self._words.table} AS packed CROSS JOIN {masks} AS masks\n"
                f"WHERE {_is_among(run)} GROUP BY {', '.join(['cover', *map(_masked, own)])}"
            )
        table = self.engine.keep(balanced(branches, "UNION ALL"))
        self.engine.drop([masks])
        return table

    def _sum_out(self, terms_of: Mapping[int, Sequence[Term]]) -> None:
        """Sum each of these covers' terms out of its counts."""
        packed, words = self._words, self._words_of(terms_of)
        blank_words = self._words_of(terms_of, self.columns.gappy)
        terms: list[Term] = []
        rows = []
        for cover, own in terms_of.items():
            for kept, shown in own:
                rows.append((len(terms), cover, *packed.masks(kept, words), *packed.blanks(shown, blank_words)))
                terms.append((kept, shown))
        with self.engine.scope():
            names = ["term", "cover", *_named("m", words), *_named("b", blank_words)]
            wanted = self.engine.upload(dict.fromkeys(names, "BIGINT"), rows)
            branches = [self._sums(run, wanted) for run in self._runs_by_terms(terms_of)]
            sums = self.engine.fetch(balanced(branches, "UNION ALL"))
        self.sums.update(dict.fromkeys(terms, 0))  # A term that no case shows gets no row.
        for number, found, cases in sums:
            self.sums[terms[number]] = found
            self.cases.setdefault(terms[number][1], cases)

    def _sums(self, covers: Sequence[int], wanted: str) -> str:
        """A SELECT of each term of these covers, with its sum and its number of cases."""
        words = self._words_of(covers)
        parts = []
        for table, held in self._tables.items():
            if own := [cover for cover in covers if cover in held]:
                items = _word_items(words, self._words_of(own), "w{}".format)
                parts.append(f"SELECT {', '.join(['cover', 'n', *items])} FROM {table}")
        conditions = [_is_among(covers)]
        conditions += [f"(w{word} & b{word}) = 0" for word in self._words_of(covers, self.columns.gappy)]
        return (
            f"SELECT term, sum({n_log_n('n', self.columns.total)}), sum(n) FROM (\n"
            f"  SELECT term, sum(n) AS n FROM ({' UNION ALL '.join(parts)}) AS counted\n"
            f"  JOIN {wanted} AS wanted USING (cover)\n"
            f"  WHERE {' AND '.join(conditions)} GROUP BY {', '.join(['term', *map(_masked, words)])}\n"
            f") AS cells GROUP BY term"
        )

    def _drop_old_tables(self) -> None:
        most = min(self.columns.rows // ROWS_TO_KEEP_A_TABLE, MOST_KEPT_COLUMNS // (self._words.number + 1))
        while len(self._tables) > most:
            oldest = next(iter(self._tables))
            self._covers.forget(self._tables.pop(oldest))
            self.engine.drop([oldest])

    def _runs(self, covers: Sequence[int]) -> Iterator[Sequence[int]]:
        """The covers in runs, each for its own branch of a UNION ALL.

        DuckDB gives a small table one thread, but runs branches side by side; and small groupings stay in the cache.
        """
        even = max(len(covers) // _FEWEST_BRANCHES, _COVERS_WORTH_A_BRANCH)
        step = max(1, min(int(CELLS_TO_A_BRANCH / self._covers.most_cells), even))
        return batched(covers, step, strict=False)

    def _runs_by_terms(self, terms_of: Mapping[int, Sequence[Term]]) -> Iterator[Sequence[int]]:
        """The same for summing out. A branch takes long to plan, so covers with few terms share one."""
        run: list[int] = []
        for more in self._runs(list(terms_of)):
            run += more
            if sum(len(terms_of[cover]) for cover in run) >= _TERMS_WORTH_A_BRANCH:
                yield run
                run = []
        if run:
            yield run

    def _words_of(self, covers: Iterable[int], among: int = EVERY_VARIABLE) -> list[int]:
        return self._words.holding(union(self._covers.variables[cover] for cover in covers) & among)


def n_log_n(count: str, total: float) -> str:
    """SQL for one count's part of a sum, in `UNITS`."""
    share = f"{count} / {total:.12e}"
    return f"CAST(round({share} * ln({share}) * {UNITS}) AS BIGINT)"


def _named(letter: str, words: Iterable[int]) -> list[str]:
    return [f"{letter}{word}" for word in words]


def _word_items(words: Iterable[int], own: Collection[int], value: Callable[[int], str]) -> list[str]:
    """Select items for these words, of which only some have a value."""
    return [f"{value(word) if word in own else 'CAST(0 AS BIGINT)'} AS w{word}" for word in words]


def _masked(word: int) -> str:
    return f"w{word} & m{word}"


def _is_among(run: Sequence[int]) -> str:
    return f"cover BETWEEN {run[0]} AND {run[-1]}"
