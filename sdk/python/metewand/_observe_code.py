"""Makes sure that the code which runs is the code that a result is keyed on."""

from __future__ import annotations

import os
from importlib.machinery import SourceFileLoader
from os import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SECOND = 10**9
# How far apart an installer or an image's layer may write a source and its bytecode.
_UNPACKING = 600 * _SECOND


def distrust_stale_bytecode(loaded: Callable[[str], bool]) -> None:
    """Make Python compile a package's file again if it changed after its .pyc was written.

    Python compares only the size and whole seconds, and so misses a quick edit. ``loaded``
    is told of each source whose bytecode is asked for, and says whether it is tracked.
    """
    read = SourceFileLoader.get_data

    def get_data(self: SourceFileLoader, path: str) -> bytes:
        if path.endswith(".pyc") and path != self.path and loaded(self.path) and _is_stale(self.path, path):
            raise OSError(f"{os.path.basename(path)} is older than its source")
        return read(self, path)

    loader: Any = SourceFileLoader
    loader.get_data = get_data


def _is_stale(source_path: str, bytecode_path: str) -> bool:
    source, bytecode = stat(source_path), stat(bytecode_path)
    unpacked = bytecode.st_ctime_ns - bytecode.st_mtime_ns > 2 * _SECOND
    edited_in_place = source.st_ctime_ns - source.st_mtime_ns < 2 * _SECOND
    slack = _UNPACKING if unpacked and not edited_in_place else 0
    return source.st_ctime_ns >= bytecode.st_ctime_ns + slack
