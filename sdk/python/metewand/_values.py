"""The encoding in which values cross languages, as docs/values.md defines it.

NumPy, SciPy and pandas are imported only when a value needs them.
"""

from __future__ import annotations

import os

from ._json import parse
from ._values_decode import revive
from ._values_encode import encode
from ._values_types import EncodingError, Factor, Table
from ._values_views import prefault, pristine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "DATA_FILE",
    "EncodingError",
    "Factor",
    "Table",
    "decode",
    "encode",
    "load",
    "prefault",
    "pristine",
    "read_json",
    "revive",
    "save",
]

DATA_FILE = "data.json"


def decode(text: str | bytes, folder: str | None = None) -> Any:
    """Return the value whose text this is; ``folder`` holds its ``.npy`` files."""
    try:
        return revive(parse(text), folder)
    except EncodingError as error:
        raise error.within("value") from None


def read_json(path: str | os.PathLike[str]) -> Any:
    """Read a value from a JSON file, with the arrays that lie beside it."""
    with open(path, encoding="utf-8-sig") as file:
        return decode(file.read(), os.path.dirname(os.path.abspath(path)))


def load(folder: str | os.PathLike[str]) -> Any:
    """Read the value in a folder, such as a dataset's or an exported result's."""
    return read_json(os.path.join(folder, DATA_FILE))


def save(value: Any, folder: str | os.PathLike[str], name: str = "value") -> None:
    """Write a value into an existing folder."""
    text = encode(value, lambda: os.fspath(folder), name)
    with open(os.path.join(folder, DATA_FILE), "w", encoding="utf-8") as file:
        file.write(text)
