"""Reading and writing models: tables, workbooks, data frames and other tools' network files.

Tables go from file to grid of text (`grids`), from grid to draft (`regions`, `clutter`, `layouts`) and from drafts to
network (`roles`, `assembly`); `writers` goes the other way. Each network format has a module with `read` and `render`.
None of them is imported until it is needed, so that commands which read no file start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from jointdb.formats.io.endings import looks_like_path

__all__ = ["Reading", "looks_like_path", "read", "read_structure", "read_utilities", "write", "write_template"]
_HOMES = {
    "Reading": "reading",
    "read": "sources",
    "read_structure": "sources",
    "read_utilities": "sources",
    "write": "writing",
    "write_template": "writing",
}

if TYPE_CHECKING:
    from jointdb.formats.reading import Reading
    from jointdb.formats.sources import read, read_structure, read_utilities
    from jointdb.formats.writing import write, write_template
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
