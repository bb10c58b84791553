"""Keeping names apart in SQL, which ignores case."""

from collections.abc import Iterable, Sequence

RESERVED_COLUMNS = ("p",)
RESERVED_VIEWS = ("joint",)
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


def fold(name: str) -> str:
    """A name as SQL compares it: ignoring ASCII case, even when quoted."""
    return name.translate(_ASCII_LOWER)


def distinct_names(wanted: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """The suffix rule: a name that SQL would confuse with a taken or earlier one gets the first free `_2`, `_3`, ...

    >>> distinct_names(["P", "AA", "Aa", "aa_2"], taken=["p"])
    ['P_2', 'AA', 'Aa_3', 'aa_2']
    """
    used = {fold(name) for name in taken}
    spoken_for = used | {fold(name) for name in wanted}
    names = []
    for name in wanted:
        chosen, suffix = name, 1
        while fold(chosen) in (spoken_for if suffix > 1 else used):
            suffix += 1
            chosen = f"{name}_{suffix}"
        used.add(fold(chosen))
        spoken_for.add(fold(chosen))
        names.append(chosen)
    return names
