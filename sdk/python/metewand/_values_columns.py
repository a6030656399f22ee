"""Bring what people use as tables and columns to the few forms that are written."""

from __future__ import annotations

import array
import sys

from ._values_types import EncodingError, Factor, Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NONE = type(None)


class Booleans(bytes):
    """A column of booleans, a byte each, made without NumPy."""


def table_of(frame: Any) -> Table:
    """Return the columns of a DataFrame, after those of its index if it is named."""
    index = frame.index
    columns = [
        (name, index.get_level_values(level))
        for level, name in enumerate(index.names)
        if name is not None and name not in frame.columns
    ]
    table = Table()
    table._rows_without_columns = len(frame)
    for name, column in [*columns, *frame.items()]:
        if isinstance(name, tuple):
            raise EncodingError(f"the column name {name!r} has levels; flatten it")
        if str(name) in table:
            raise EncodingError(f"two columns are named {str(name)!r}; rename one")
        table[str(name)] = column
    return table


def column_of(values: Any) -> Any:
    """Return values as a Factor, an array of one dimension, or a list."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(values, (pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)):
        values = _from_pandas(pandas, pandas.Series(values, copy=False))
    if isinstance(values, (Factor, array.array)):
        return values
    if isinstance(values, (list, tuple, range)):
        return _from_list(values)
    if getattr(values, "ndim", None) != 1 or not hasattr(values, "__array__"):
        raise EncodingError("a column must be a list or an array of one dimension")
    if getattr(values.dtype, "kind", "") in ("O", "U", "T"):
        return _from_list(values.tolist())
    return values


def _from_pandas(pandas: Any, series: Any) -> Any:
    dtype = series.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        levels = [level if isinstance(level, (str, int, float)) else str(level) for level in dtype.categories.tolist()]
        labels = [*levels, None]
        codes = series.cat.codes.tolist()
        return Factor([labels[code] for code in codes], levels, bool(dtype.ordered))
    if isinstance(dtype, pandas.DatetimeTZDtype):
        raise EncodingError("times have no zone here; use .dt.tz_convert(None) for UTC")
    if not isinstance(dtype, pandas.api.extensions.ExtensionDtype):
        if dtype.kind != "O":
            return series.to_numpy()
    elif dtype.kind in "biuf" and not series.hasnans:
        return series.to_numpy(getattr(dtype, "numpy_dtype", None))
    elif dtype.kind in "iuf":
        return series.to_numpy("float64", na_value=float("nan"))
    return [None if missing else item for item, missing in zip(series.tolist(), series.isna().tolist())]


def _from_list(items: Any) -> Any:
    kinds = set(map(type, items))
    numpy = sys.modules.get("numpy")
    if numpy and any(issubclass(kind, (numpy.number, numpy.bool_)) for kind in kinds):
        scalars = (numpy.number, numpy.bool_)
        items = [item.item() if isinstance(item, scalars) else item for item in items]
        kinds = set(map(type, items))
    if kinds == {bool}:
        return Booleans(items)
    if kinds == {int} and min(items) >= -(2**63) and max(items) < 2**63:
        return array.array("q", items)
    if kinds <= {int, float, _NONE} and not kinds <= {_NONE} and _fit_doubles(items):
        nan = float("nan")
        return array.array("d", (nan if item is None else item for item in items))
    return list(items)


def _fit_doubles(items: Any) -> bool:
    return all(abs(item) <= 2**53 for item in items if type(item) is int)
