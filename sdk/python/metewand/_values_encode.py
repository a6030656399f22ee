"""Write a value in canonical form."""

from __future__ import annotations

import array
import os
import sys
from _json import encode_basestring
from binascii import b2a_base64
from collections.abc import Mapping

from ._values_arrays import DTYPE_NAMES, pieces, write_npy
from ._values_columns import Booleans, column_of, table_of
from ._values_types import EncodingError, Factor, Table, resembles_tag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

INLINE_BYTES = 16 << 10
MAX_DEPTH = 64
_MAX_DIMENSIONS = 32
_FLOATS = {float}
_FLAT_BOUND = 1e300  # Leaves non-finite numbers and endless integers to the encoder.
_COARSE_DATES = {"Y": "D", "M": "D", "W": "D", "h": "s", "m": "s"}


def encode(value: Any, folder: Callable[[], str] | None = None, name: str = "value") -> str:
    """Return the text of a value's ``data.json``.

    Large arrays are written into ``folder()``, which is called only if there are
    any. Without a folder they are inline, which is valid but not canonical. The
    path in an :class:`EncodingError` starts with ``name``.
    """
    try:
        return (type(value) is dict and _flat(value)) or _Encoder(folder).text(value, 0)
    except EncodingError as error:
        raise error.within(name) from None


def _flat(value: dict[Any, Any]) -> str:
    """Write a mapping of plain names to numbers and small vectors, or return "" for any other.

    Most results are such. They are written on the clock and from cold caches, where each call costs a microsecond.
    """
    numpy = sys.modules.get("numpy")
    members = []
    for key, member in value.items():
        kind = type(member)
        if type(key) is not str or not (key.isidentifier() and key.isascii()):
            return ""
        if (kind is float or kind is int) and -_FLAT_BOUND < member < _FLAT_BOUND:
            members.append(f'"{key}":{member!r}')
        elif numpy and kind is numpy.ndarray and member.ndim == 1 and member.nbytes <= INLINE_BYTES:
            if not (dtype := DTYPE_NAMES.get(member.dtype.str)):
                return ""
            data = b2a_base64(member.tobytes(), newline=False).decode()
            members.append(
                f'"{key}":{{"$mw":"array","data":"{data}","dtype":"{dtype}","order":"C","shape":[{len(member)}]}}'
            )
        else:
            return ""
    # A quote sorts before every character of a name, so the members sort as their keys do.
    return f"{{{','.join(sorted(members))}}}"


def _quote(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise EncodingError(f"{text[:40]!a} is not valid Unicode") from None
    return encode_basestring(text)


def _float(number: float) -> str:
    text = float.__repr__(number)
    return f'{{"$mw":"{text}"}}' if "n" in text else text


def _integer(number: int) -> str:
    try:
        return int.__repr__(number)
    except ValueError:
        raise EncodingError("the integer has too many digits to write") from None


def _deeper(depth: int, levels: int = 1) -> int:
    if depth + levels > MAX_DEPTH:
        raise EncodingError(f"nesting is limited to {MAX_DEPTH}; is there a cycle?")
    return depth + levels


def _escape(key: Any) -> str:
    if not isinstance(key, str):
        raise EncodingError(f"the key {key!r} is not a string; use str(key)")
    return "$" + key if resembles_tag(key) else key


class _Encoder:
    __slots__ = ("field", "files", "folder")

    def __init__(self, folder: Callable[[], str] | None) -> None:
        self.folder = folder
        self.field = "value"  # The top-level field being written names its files.
        self.files: dict[str, int] = {}

    def text(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind is float:
            return _float(value)
        if kind is dict:
            return self.mapping(value, depth)
        numpy = sys.modules.get("numpy")
        if numpy and kind is numpy.ndarray:
            return self.dense(numpy, value, depth)
        if kind is list:
            return self.sequence(value, depth)
        if value is None:
            return "null"
        if kind is bool:
            return "true" if value else "false"
        if isinstance(value, str):
            return _quote(value)
        if isinstance(value, int):
            return _integer(value)
        if isinstance(value, float):
            return _float(value)
        return self.container(value, depth)

    def container(self, value: Any, depth: int) -> str:
        if isinstance(value, Table):
            return self.table(value, depth)
        if isinstance(value, Factor):
            return self.factor(value, depth)
        if isinstance(value, (list, tuple, range)):
            return self.sequence(value, depth)
        if isinstance(value, Booleans):
            return self.binary("bool", (len(value),), "C", len(value), [value], depth)
        if isinstance(value, array.array) and value.typecode not in "uw":
            return self.packed(value, depth)
        sparse = sys.modules.get("scipy.sparse")
        if sparse and sparse.issparse(value):
            return self.sparse(sparse, value, depth)
        if isinstance(value, Mapping):
            return self.mapping(value, depth)
        return self.text(_converted(value), depth)

    def mapping(self, value: Mapping[Any, Any], depth: int) -> str:
        inner = _deeper(depth)
        members = []
        for key in sorted(value, key=_escape):
            if not depth:
                self.field = key
            try:
                members.append(f"{_quote(_escape(key))}:{self.text(value[key], inner)}")
            except EncodingError as error:
                raise error.within(f"[{key!a}]") from None
        return "{" + ",".join(members) + "}"

    def sequence(self, items: Sequence[Any], depth: int) -> str:
        inner = _deeper(depth)
        if set(map(type, items)) == _FLOATS:
            text = ",".join(map(repr, items))
            if "n" not in text:  # Neither nan nor inf.
                return f"[{text}]"
        texts: list[str] = []
        try:
            for item in items:
                texts.append(self.text(item, inner))
        except EncodingError as error:
            raise error.within(f"[{len(texts)}]") from None
        return "[" + ",".join(texts) + "]"

    def dense(self, numpy: Any, value: Any, depth: int) -> str:
        shape = value.shape
        if not shape:
            return self.text(value[()], depth)
        if len(shape) > _MAX_DIMENSIONS:
            raise EncodingError(f"an array has at most {_MAX_DIMENSIONS} dimensions")
        order = "F" if len(shape) > 1 and value.flags.fnc else "C"
        descr = value.dtype.str
        dtype = DTYPE_NAMES.get(descr)
        if dtype and value.nbytes <= INLINE_BYTES:
            content: Iterable[Any] = (value.tobytes(order),)
        else:
            dtype = DTYPE_NAMES.get(descr.replace(">", "<"))
            if not dtype:
                return self.unpacked(numpy, value, order, depth)
            content = pieces(numpy, value, order) if value.size else ()
        return self.binary(dtype, shape, order, value.nbytes, content, depth)

    def unpacked(self, numpy: Any, value: Any, order: str, depth: int) -> str:
        """Write an array whose elements have no binary form as they stand."""
        kind = value.dtype.kind
        if kind == "M" and (unit := numpy.datetime_data(value.dtype)[0]) in _COARSE_DATES:
            return self.dense(numpy, value.astype(f"M8[{_COARSE_DATES[unit]}]"), depth)
        if kind not in "OUT":
            fix = "pandas.DataFrame(...)" if value.dtype.names else ".astype(...)"
            raise EncodingError(f"cannot write the dtype {value.dtype}; use {fix}")
        items = value.ravel(order).tolist()
        strings = kind != "O" and all(isinstance(item, str) for item in items)
        return (
            f'{{"$mw":"array","dtype":"{"string" if strings else "object"}",'
            f'"order":"{order}","shape":[{",".join(map(str, value.shape))}],'
            f'"values":{self.sequence(items, _deeper(depth))}}}'
        )

    def packed(self, value: array.array[Any], depth: int) -> str:
        code = value.typecode
        family = "float" if code in "fd" else "int" if code.islower() else "uint"
        dtype, size = f"{family}{8 * value.itemsize}", len(value) * value.itemsize
        return self.binary(dtype, (len(value),), "C", size, [value], depth)

    def binary(
        self,
        dtype: str,
        shape: Sequence[int],
        order: str,
        size: int,
        content: Iterable[Any],
        depth: int,
    ) -> str:
        _deeper(depth, 2)
        tail = f'"order":"{order}","shape":[{",".join(map(str, shape))}]}}'
        if size <= INLINE_BYTES or self.folder is None:
            data = b2a_base64(b"".join(content), newline=False).decode()
            return f'{{"$mw":"array","data":"{data}","dtype":"{dtype}",{tail}'
        name = self.next_file()
        write_npy(os.path.join(self.folder(), name), dtype, shape, order, content)
        return f'{{"$mw":"array","dtype":"{dtype}","file":"{name}",{tail}'

    def next_file(self) -> str:
        stem = "".join(c if c.isascii() and c.isalnum() else "_" for c in self.field[:64])
        number = self.files[stem.lower()] = self.files.get(stem.lower(), -1) + 1
        return f"data.{stem}.{number}.npy"

    def sparse(self, sparse: Any, value: Any, depth: int) -> str:
        if len(value.shape) != 2:
            raise EncodingError("a sparse array must have two dimensions; reshape it")
        matrix = value if value.format in ("csr", "csc") else value.tocsr()
        # A new wrapper forgets the cached flag, which editing indices leaves stale.
        parts = (matrix.data, matrix.indices, matrix.indptr)
        matrix = type(matrix)(parts, shape=matrix.shape)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        index = "int32" if max(*matrix.shape, matrix.nnz) < 2**31 else "int64"
        inner = _deeper(depth)
        data = self.text(matrix.data, inner)
        indices = self.text(matrix.indices.astype(index, copy=False), inner)
        indptr = self.text(matrix.indptr.astype(index, copy=False), inner)
        is_array = type(value).__name__.endswith("_array") or isinstance(value, getattr(sparse, "sparray", ()))
        interface = '"interface":"array",' if is_array else ""
        return (
            f'{{"$mw":"sparse","data":{data},"format":"{matrix.format}",'
            f'"indices":{indices},"indptr":{indptr},{interface}'
            f'"shape":[{matrix.shape[0]},{matrix.shape[1]}]}}'
        )

    def table(self, table: Table, depth: int) -> str:
        inner = _deeper(depth, 3)
        columns = []
        for name, values in table.items():
            try:
                if not isinstance(name, str):
                    raise EncodingError("a column's name must be a string")
                column = column_of(values)
                if len(column) != table.rows:
                    raise EncodingError(f"it has {len(column)} rows, but the first has {table.rows}")
                text = self.text(column, inner)
                columns.append(f'{{"name":{_quote(name)},"values":{text}}}')
            except EncodingError as error:
                raise error.within(f"[{name!a}]") from None
        return f'{{"$mw":"table","columns":[{",".join(columns)}],"rows":{table.rows}}}'

    def factor(self, factor: Factor, depth: int) -> str:
        inner = _deeper(depth)
        codes = self.packed(array.array("i", factor.codes), inner)
        return (
            f'{{"$mw":"factor","codes":{codes},'
            f'"levels":{self.sequence(factor.levels, inner)},'
            f'"ordered":{"true" if factor.ordered else "false"}}}'
        )


def _converted(value: Any) -> Any:
    """Return the value that another library's object stands for."""
    pandas = sys.modules.get("pandas")
    if pandas:
        if isinstance(value, pandas.DataFrame):
            return table_of(value)
        if value is pandas.NA or value is pandas.NaT:
            return None
        if isinstance(value, (pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)):
            return column_of(value)
    if hasattr(type(value), "__array__"):
        numpy = __import__("numpy")
        if not isinstance(value, numpy.generic):
            return _as_array(numpy, value)
        if value.dtype.kind in "biuf" and value.itemsize <= 8:
            return value.item()
    kind = type(value).__qualname__
    raise EncodingError(f"cannot write a value of type {kind}; {_advice(value)}")


def _as_array(numpy: Any, value: Any) -> Any:
    masked = sys.modules.get("numpy.ma")
    if masked and masked.is_masked(value):
        if value.dtype.kind not in "iufc":
            return numpy.asarray(numpy.where(value.mask, None, value.data))
        value = value.astype("float64") if value.dtype.kind in "iu" else value
        return numpy.asarray(value.filled(numpy.nan))
    try:
        return numpy.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise EncodingError(f"cannot make an array of it: {error}") from None


def _advice(value: Any) -> str:
    if isinstance(value, (set, frozenset)):
        return "use sorted(...)"
    if isinstance(value, (bytes, bytearray)):
        return "decode it, or write it to a file in context.output_dir"
    if hasattr(value, "__dataclass_fields__"):
        return "use dataclasses.asdict(...)"
    if hasattr(value, "__next__"):
        return "use list(...)"
    return "use numbers, strings, lists, dicts, arrays, sparse matrices or tables"
