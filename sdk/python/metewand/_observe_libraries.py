"""Sees the shared libraries that a worker has mapped."""

from __future__ import annotations

import os
from time import process_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._observe_notes import Notes

# C code can load a library with no event, as MKL does on its first call. Reading the
# map takes up to a millisecond, so it is read again after this much work, in seconds.
_RESCAN_AFTER = 0.02


class Libraries:
    """Reads the process's memory map, when something may have been added to it."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._standard = os.path.join(os.path.dirname(os.__file__), "lib-dynload", "")
        self._wanted: set[str] = set()
        self._opened = True
        self._scanned_by, self._scanned_at = 0, 0.0
        self._size = b""

    def opened(self, library: object) -> None:
        """Note an attempt to load native code, by its path or by a name for the loader."""
        self._opened = True
        if isinstance(library, (str, bytes, os.PathLike)) and (name := os.fsdecode(library)):
            self._wanted.add(os.path.abspath(name) if os.sep in name else name)

    def due(self) -> bool:
        """Say whether the map should be read."""
        since = self._scanned_at if self._scanned_by == os.getpid() else 0.0  # A fork's clock starts anew.
        return self._opened or process_time() - since > _RESCAN_AFTER

    def scan(self) -> None:
        """Note the libraries in the map, if it is due."""
        if not self.due():
            return
        opened, self._opened = self._opened, False
        # The size of all mapped code is far cheaper to ask for than the map.
        size = _read("/proc/self/status").partition(b"VmLib:")[2].partition(b"\n")[0]
        lines = _read("/proc/self/maps").splitlines() if opened or not size or size != self._size else []
        self._size = size
        wanted, self._wanted = self._wanted, set()
        for line in lines:
            if b" r-xp " in line and (start := line.find(b"/")) > 0:
                path = os.fsdecode(line[start:].removesuffix(b" (deleted)"))
                wanted.discard(path)
                if ".so" in os.path.basename(path) and not path.startswith((self._standard, self._notes.root)):
                    self._notes.add("library", path=path)
        for name in sorted(wanted) if lines else ():
            self._notes.add("unloaded", name)
        self._scanned_by, self._scanned_at = os.getpid(), process_time()


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""  # Only Linux has it.
