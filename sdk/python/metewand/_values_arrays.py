"""The bytes of dense arrays: element types, .npy files and private maps."""

from __future__ import annotations

import mmap
import os
import struct
import sys

from ._values_types import EncodingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

# Each element type's spelling in a .npy header, its size, and its struct format.
DTYPES = {
    "bool": ("|b1", 1, "?"),
    "int8": ("|i1", 1, "b"),
    "int16": ("<i2", 2, "h"),
    "int32": ("<i4", 4, "i"),
    "int64": ("<i8", 8, "q"),
    "uint8": ("|u1", 1, "B"),
    "uint16": ("<u2", 2, "H"),
    "uint32": ("<u4", 4, "I"),
    "uint64": ("<u8", 8, "Q"),
    "float16": ("<f2", 2, "e"),
    "float32": ("<f4", 4, "f"),
    "float64": ("<f8", 8, "d"),
    "complex64": ("<c8", 8, ""),
    "complex128": ("<c16", 16, ""),
    **{f"datetime64[{unit}]": (f"<M8[{unit}]", 8, "") for unit in ("D", "s", "ms", "us", "ns")},
}
DTYPE_NAMES = {descr: name for name, (descr, _, _) in DTYPES.items()}

# Below this, copying an array is quicker than mapping it and taking its faults.
_MAP_BYTES = 256 << 10
# A map holds a descriptor. Past this many, copy, and leave the rest to the user.
_MAP_DESCRIPTORS = 512
_MADV_POPULATE_READ = 22  # Linux 5.14; the mmap module does not name it.


def optional_numpy() -> Any:
    """Return NumPy, or None where it is not installed."""
    try:
        return sys.modules.get("numpy") or __import__("numpy")
    except ModuleNotFoundError as error:
        if error.name != "numpy":
            raise
        return None


def count(shape: Iterable[int]) -> int:
    """Return the number of elements in an array of this shape."""
    total = 1
    for length in shape:
        total *= length
    return total


def pieces(numpy: Any, array: Any, order: str) -> Iterator[Any]:
    """Yield an array's little-endian bytes without ever copying all of them."""
    dtype = array.dtype.newbyteorder("<")
    rows = array.T if order == "F" else array
    if rows.flags.c_contiguous and array.dtype == dtype:
        yield rows.reshape(-1).view("u1").data
        return
    flags = ["external_loop", "buffered"]
    for piece in numpy.nditer(rows, flags, op_dtypes=[dtype], order="C", buffersize=1 << 17):
        yield piece.tobytes()


def write_npy(path: str, dtype: str, shape: Sequence[int], order: str, content: Iterable[Any]) -> None:
    """Write a .npy file, whose header does not depend on NumPy's version."""
    header = f"{{'descr': '{DTYPES[dtype][0]}', 'fortran_order': {order == 'F'}, 'shape': {tuple(shape)}, }}"
    header += " " * (-(len(header) + 11) % 64) + "\n"
    if os.path.lexists(path):
        os.remove(path)  # Truncating it would break any array that maps it.
    with open(path, "xb") as file:
        file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)))
        file.write(header.encode())
        file.writelines(content)


class Map(mmap.mmap):
    """A private map of a .npy file, which remembers how to make another."""

    origin: tuple[str, str, Sequence[int], str]

    def prefault(self) -> None:
        """Take the faults of reading every page."""
        if sys.platform == "linux":
            try:
                return self.madvise(_MADV_POPULATE_READ)
            except OSError:
                pass  # An older kernel: touch each page instead.
        self[:: mmap.PAGESIZE]
        return None


def map_under(array: Any) -> Map | None:
    """Return the map that holds an array's elements, if one does."""
    while array is not None and not isinstance(array, Map):
        array = getattr(array, "base", None)
    return array


def read_npy(path: str, dtype: str, shape: Sequence[int], order: str) -> Any:
    """Return a private, writable array of the elements of a .npy file."""
    descr, item_size, _ = DTYPES[dtype]
    size = count(shape) * item_size
    numpy = optional_numpy()
    with open(path, "rb") as file:
        start = _elements_start(file.read(12))
        if not start or os.fstat(file.fileno()).st_size != start + size:
            raise EncodingError(f"{path} is not a .npy file of {dtype} {tuple(shape)}")
        if numpy and size >= _MAP_BYTES and file.fileno() < _MAP_DESCRIPTORS:
            view = Map(file.fileno(), 0, access=mmap.ACCESS_COPY)
            view.origin = (os.path.abspath(path), dtype, shape, order)
            return numpy.ndarray(shape, descr, view, start, None, order)
        file.seek(start)
        return from_bytes(file.read(), dtype, shape, order)


def _elements_start(head: bytes) -> int:
    if len(head) < 12 or not head.startswith(b"\x93NUMPY"):
        return 0
    end = 10 if head[6] == 1 else 12
    return end + int.from_bytes(head[8:end], "little")


def from_bytes(raw: bytes, dtype: str, shape: Sequence[int], order: str) -> Any:
    """Return an array that owns a copy of raw; without NumPy, nested lists."""
    descr, item_size, code = DTYPES[dtype]
    if len(raw) != count(shape) * item_size:
        raise EncodingError(f"{len(raw)} bytes do not make {dtype} {tuple(shape)}")
    numpy = optional_numpy()
    if numpy:
        return numpy.ndarray(shape, descr, raw, 0, None, order).copy(order)
    if not code:
        raise EncodingError(f"an array of {dtype} needs NumPy, which is not installed")
    return _nest(list(struct.unpack(f"<{count(shape)}{code}", raw)), shape, order)


def from_list(items: list[Any], dtype: str, shape: Sequence[int], order: str) -> Any:
    """Return an array of strings or objects; without NumPy, nested lists."""
    if len(items) != count(shape):
        raise EncodingError(f"{len(items)} elements do not make {tuple(shape)}")
    numpy = optional_numpy()
    if not numpy:
        return _nest(items, shape, order)
    if dtype == "string":
        return numpy.array(items, str).reshape(shape, order=order)
    array = numpy.empty(len(items), object)
    for at, item in enumerate(items):  # One assignment would unpack nested lists.
        array[at] = item
    return array.reshape(shape, order=order)


def _nest(items: list[Any], shape: Sequence[int], order: str) -> list[Any]:
    if len(shape) == 1:
        return items
    length, rest = shape[0], shape[1:]
    if order == "F":
        return [_nest(items[at::length], rest, order) for at in range(length)]
    step = count(rest)
    return [_nest(items[at * step : (at + 1) * step], rest, order) for at in range(length)]
