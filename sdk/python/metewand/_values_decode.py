"""Turn parsed JSON into the value that it encodes."""

from __future__ import annotations

import os
from binascii import a2b_base64

from ._values_arrays import DTYPES, from_bytes, from_list, read_npy
from ._values_types import (
    SCALAR_TYPES,
    TAG,
    EncodingError,
    Factor,
    Table,
    resembles_tag,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def revive(parsed: Any, folder: str | None = None) -> Any:
    """Return the value that parsed JSON encodes, sharing nothing mutable with it.

    ``folder`` holds the ``.npy`` files that it cites.
    """
    kind = type(parsed)
    if kind is dict:
        return _tagged(parsed, folder) if TAG in parsed else _mapping(parsed, folder)
    if kind is not list:
        return parsed
    if SCALAR_TYPES.issuperset(map(type, parsed)):
        return parsed.copy()
    items: list[Any] = []
    try:
        for item in parsed:
            items.append(revive(item, folder))
    except EncodingError as error:
        raise error.within(f"[{len(items)}]") from None
    return items


def _mapping(parsed: dict[str, Any], folder: str | None) -> dict[str, Any]:
    members = {}
    for key, member in parsed.items():
        try:
            members[key[1:] if resembles_tag(key) else key] = revive(member, folder)
        except EncodingError as error:
            raise error.within(f"[{key!a}]") from None
    return members


def _tagged(tag: dict[str, Any], folder: str | None) -> Any:
    name = tag[TAG]
    try:
        if name == "array":
            return _array(tag, folder)
        if name in ("nan", "inf", "-inf"):
            return float(name)
        if name == "sparse":
            return _sparse(tag, folder)
        if name == "table":
            return _table(tag, folder)
        if name == "factor":
            return _factor(tag, folder)
    except EncodingError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise EncodingError(f"the {name} is malformed: {error!r}") from None
    raise EncodingError(f"the tag {name!r} is unknown; a newer metewand may read it")


def _array(tag: dict[str, Any], folder: str | None) -> Any:
    dtype, shape, order = tag["dtype"], tag["shape"], tag["order"]
    if dtype in ("string", "object"):
        return from_list(revive(tag["values"], folder), dtype, shape, order)
    if dtype not in DTYPES:
        raise EncodingError(f"the dtype {dtype!r} is unknown")
    if "data" in tag:
        return from_bytes(a2b_base64(tag["data"]), dtype, shape, order)
    name = tag["file"]
    if folder is None or os.path.basename(name) != name:
        raise EncodingError(f"the array's file {name!r} is not beside the value")
    return read_npy(os.path.join(folder, name), dtype, shape, order)


def _sparse(tag: dict[str, Any], folder: str | None) -> Any:
    try:
        sparse = __import__("scipy.sparse").sparse
    except ModuleNotFoundError as error:
        raise EncodingError(f"a sparse matrix needs SciPy: {error}") from None
    if tag["format"] not in ("csr", "csc"):
        raise EncodingError(f"the sparse format {tag['format']!r} is unknown")
    parts = tuple(_array(tag[part], folder) for part in ("data", "indices", "indptr"))
    interface = "array" if tag.get("interface") == "array" else "matrix"
    make = getattr(sparse, f"{tag['format']}_{interface}")
    return make(parts, shape=tuple(tag["shape"]))


def _table(tag: dict[str, Any], folder: str | None) -> Table:
    table = Table()
    table._rows_without_columns = tag["rows"]
    for column in tag["columns"]:
        table[column["name"]] = revive(column["values"], folder)
    return table


def _factor(tag: dict[str, Any], folder: str | None) -> Factor:
    levels = revive(tag["levels"], folder)
    labels = {-1: None, **dict(enumerate(levels))}
    codes = _array(tag["codes"], folder)
    codes = codes if isinstance(codes, list) else codes.tolist()
    return Factor([labels[code] for code in codes], levels, tag["ordered"])
