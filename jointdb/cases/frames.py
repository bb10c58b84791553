"""Data frames as cases: copying one into DuckDB, and giving its columns back as they went in."""

import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import duckdb

from jointdb.engines.duck import DuckEngine
from jointdb.errors import InputError
from jointdb.formats.grids.frames import collected, library_of
from jointdb.formats.grids.grid import cell_text
from jointdb.text.values import equal_state

CONVERTERS = {"pandas": "df", "polars": "pl", "pyarrow": "to_arrow_table"}
"""The method of a DuckDB relation that makes each library's frame."""


def as_frame(value: Any) -> CaseFrame:
    library, value = library_of(value), collected(value)
    if hasattr(value, "reset_index"):
        return _PandasFrame(value)
    if library == "polars" and hasattr(value, "hstack"):
        return _PolarsFrame(value)
    if library == "pyarrow" and hasattr(value, "append_column") and hasattr(value, "combine_chunks"):
        return _ArrowFrame(value)
    if hasattr(value, "__arrow_c_stream__") or hasattr(value, "columns"):
        return CaseFrame(value)
    raise InputError(f"Cases are a path, a table's name or a data frame, not a {type(value).__name__}.")


class CaseFrame:
    """Anything that DuckDB can scan. The subclasses know what a library's types say beyond DuckDB's."""

    library = ""

    def __init__(self, native: Any) -> None:
        self.native = native
        names = getattr(native, "column_names", None) or getattr(native, "columns", ())
        self.names = [str(name) for name in names]
        self.categories: dict[int, Sequence[object]] = {}
        """The declared values of columns, by position."""
        self.zones: dict[int, str] = {}

    def declared(self, column: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(cell_text, self.categories.get(column, ())))))

    def copy_into(self, engine: DuckEngine) -> str:
        """The name of a working table with the frame's rows."""
        return _copied(engine, self.native)

    def convert(self, rows: duckdb.DuckDBPyRelation, library: str, follows: Mapping[int, int]) -> Any:
        """A frame of rows that begin with this frame's columns. `follows` says which columns take whose type.

        One that follows itself has had its blanks filled. The rest of this frame's come back untouched.
        """
        if library == self.library:
            places = [at for at in range(len(rows.columns)) if at >= len(self.names) or at in follows] or [0]
            new = getattr(rows.project(", ".join(f"#{at + 1}" for at in places)), CONVERTERS[library])()
            return self._merged(new, places, follows)
        converted = getattr(rows, CONVERTERS[library])()
        for at, zone in self.zones.items():
            with suppress(Exception):  # The libraries do not know all of each other's zones; the instant is right.
                converted = _in_zone(converted, library, at, zone)
        return converted

    def _merged(self, new: Any, places: Sequence[int], follows: Mapping[int, int]) -> Any:
        """This frame with the columns of `new` in these places: beside its own, or instead of those that follow."""
        raise NotImplementedError


class _PandasFrame(CaseFrame):
    library = "pandas"

    def __init__(self, native: Any) -> None:
        import pandas

        # Before pandas 3, a shallow copy would show the caller's later changes.
        self.given = (native.to_frame() if native.ndim == 1 else native).copy(deep=pandas.__version__ < "3")
        levels = [name for name in self.given.index.names if name is not None and name not in self.given.columns]
        super().__init__(self.given.reset_index(levels) if levels else self.given)
        for at, kind in enumerate(self.native.dtypes):
            if hasattr(kind, "categories"):
                self.categories[at] = list(kind.categories)
            elif getattr(kind, "tz", None):
                self.zones[at] = str(kind.tz)

    def copy_into(self, engine: DuckEngine) -> str:
        from pandas.api.types import infer_dtype

        readable, has_objects = self.native.copy(deep=False), False
        for at, kind in enumerate(readable.dtypes):
            if str(getattr(kind, "categories", kind)).startswith(("Interval", "interval", "Period", "period")):
                readable.isetitem(at, readable.iloc[:, at].astype("category").cat.rename_categories(str))
            elif str(kind).startswith("Sparse"):
                readable.isetitem(at, readable.iloc[:, at].sparse.to_dense())
            elif str(kind) == "object" and infer_dtype(readable.iloc[:, at]) != "string":
                readable.isetitem(at, _truths_as_numbers(readable.iloc[:, at]))
                has_objects = True
        if not has_objects:
            return _copied(engine, readable)
        engine.fetch(f"SET pandas_analyze_sample = {len(readable) + 1}")  # Or else a sample would choose the types.
        try:
            return _copied(engine, readable)
        finally:
            engine.fetch("RESET pandas_analyze_sample")

    def _merged(self, new: Any, places: Sequence[int], follows: Mapping[int, int]) -> Any:
        import pandas

        own, new = self.given.copy(deep=pandas.__version__ < "3"), new.set_axis(self.given.index)
        levels = len(self.names) - len(own.columns)
        for at, place in enumerate(places):
            if place in follows:
                new.isetitem(at, _like(new.iloc[:, at], self.native.iloc[:, follows[place]]))
                if levels <= place < len(self.names):
                    own.isetitem(place - levels, _filled(own.iloc[:, place - levels], new.iloc[:, at]))
        added = [at for at, place in enumerate(places) if place >= len(self.names)]
        return pandas.concat([own, new.iloc[:, added]], axis=1) if added else own


def _filled(own: Any, values: Any) -> Any:
    """A pandas column once its blanks are filled. A Categorical stays one, and gains any categories that it lacked."""
    if own.dtype == values.dtype or not hasattr(own.dtype, "categories"):
        return values
    known = {cell_text(category): category for category in own.dtype.categories}
    values = values.astype(object).map(lambda value: known.get(cell_text(value), value), na_action="ignore")
    lacking = [value for value in values.dropna().unique() if cell_text(value) not in known]
    return values.astype(own.cat.add_categories(lacking).dtype)


def _truths_as_numbers(column: Any) -> Any:
    """DuckDB refuses a column of booleans and numbers, though Python takes True for 1."""
    kinds = set(map(type, column.dropna()))
    if bool in kinds and len(kinds) > 1 and all(issubclass(kind, numbers.Number) for kind in kinds):
        return column.map(lambda value: int(value) if isinstance(value, bool) else value)
    return column


def _like(values: Any, own: Any) -> Any:
    """A pandas column with the type of the target's `own`, if that loses nothing."""
    with suppress(TypeError, ValueError):
        if not str(own.dtype).startswith(("category", "interval", "period", "object")):
            loses_fractions = own.dtype.kind in "iu" and values.dtype.kind == "f" and (values.dropna() % 1).any()
            return values if loses_fractions or (values.hasnans and own.dtype == bool) else values.astype(own.dtype)
        known = {cell_text(value): value for value in getattr(own.dtype, "categories", own.dropna().unique())}
        same = {}
        for value in values.dropna().unique().tolist():
            text = cell_text(value) if cell_text(value) in known else equal_state(value, known)
            if text is None and str(own.dtype) != "object":
                return values
            same[value] = value if text is None else known[text]
        return values.astype(object).map(same).astype(own.dtype)
    return values


class _PolarsFrame(CaseFrame):
    library = "polars"

    def __init__(self, native: Any) -> None:
        super().__init__(native)
        for at, kind in enumerate(native.dtypes):
            if type(kind).__name__ == "Enum":
                self.categories[at] = kind.categories.to_list()
            elif getattr(kind, "time_zone", None):
                self.zones[at] = kind.time_zone

    def _merged(self, new: Any, places: Sequence[int], follows: Mapping[int, int]) -> Any:
        columns = []
        for place, values in zip(places, new.iter_columns(), strict=True):
            if place in follows:
                kind = self.native.dtypes[follows[place]]
                cast = values.cast(kind, strict=False)
                loses_fractions = values.dtype.is_float() and kind.is_integer()
                values = values if loses_fractions or cast.null_count() > values.null_count() else cast
            if place >= len(self.names):
                columns.append(values)
            elif place in follows:
                columns.append(values.alias(self.names[place]))
        return self.native.with_columns(columns)


class _ArrowFrame(CaseFrame):
    library = "pyarrow"

    def __init__(self, native: Any) -> None:
        super().__init__(native)
        for at, kind in enumerate(native.schema.types):
            if getattr(kind, "ordered", False):  # A dictionary with no order is only a way of packing.
                self.categories[at] = native.column(at).combine_chunks().dictionary.to_pylist()
            elif getattr(kind, "tz", None):
                self.zones[at] = kind.tz

    def _merged(self, new: Any, places: Sequence[int], follows: Mapping[int, int]) -> Any:
        table = self.native
        for place, name, values in zip(places, new.column_names, new.columns, strict=True):
            with suppress(KeyError, ValueError, NotImplementedError):
                values = values.cast(self.native.schema.types[follows[place]])
            if place >= len(self.names):
                table = table.append_column(name, values)
            elif place in follows:
                table = table.set_column(place, table.field(place).with_type(values.type), values)
        return table


def _in_zone(frame: Any, library: str, at: int, zone: str) -> Any:
    if library == "pandas":
        frame.isetitem(at, frame.iloc[:, at].dt.tz_convert(zone))
        return frame
    if library == "polars":
        return frame.with_columns(frame.to_series(at).dt.convert_time_zone(zone))
    import pyarrow

    zoned = frame.column(at).cast(pyarrow.timestamp(frame.schema.types[at].unit, zone))
    return frame.set_column(at, frame.column_names[at], zoned)


def _copied(engine: DuckEngine, native: Any) -> str:
    try:
        engine.connection.register("_frame", native)
        return engine.keep("FROM _frame")
    except (duckdb.ProgrammingError, duckdb.NotSupportedError, duckdb.DataError) as error:
        raise InputError(f"The data frame cannot be read: {str(error).splitlines()[0]}") from None
    finally:
        engine.connection.unregister("_frame")
