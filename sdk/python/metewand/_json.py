"""JSON straight from the interpreter's C scanner and encoder.

Importing ``json`` brings in ``re`` and ``enum``, which doubles a worker's start-up,
and its Python layers cost more than the parsing of a small frame.
"""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn


class _Grammar:
    """The settings that the C scanner reads from a decoder."""

    strict = True
    object_hook = None
    object_pairs_hook = None
    parse_float = float
    parse_int = int
    parse_constant = float


def _refuse(value: object) -> NoReturn:
    raise TypeError(f"cannot write a {type(value).__name__} as JSON")


_accelerator: Any = _json
_scan = _accelerator.make_scanner(_Grammar)


def _encoder(default: Callable[[Any], Any]) -> Any:
    quote = _accelerator.encode_basestring
    return _accelerator.make_encoder(None, default, quote, None, ":", ",", True, False, False)


_encode = _encoder(_refuse)


def parse(text: str | bytes) -> Any:
    """Return the value of one JSON document, or raise ValueError."""
    if not isinstance(text, str):
        text = text.decode()
    try:
        value, end = _scan(text, 0)
    except (StopIteration, SystemError):
        end = None
    if end is not None and (end == len(text) or not text[end:].strip(" \t\r\n")):
        return value
    # Leading space, or a mistake, which the scanner can describe only once json is loaded.
    import json

    return json.loads(text)


def dump(value: object, default: Callable[[Any], Any] | None = None) -> str:
    """Return compact JSON with sorted keys. A non-finite number is a ValueError."""
    encode = _encode if default is None else _encoder(default)
    return "".join(encode(value, 0))
