"""The observations that wait to be reported."""

from __future__ import annotations

import marshal
import os
import sys
from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    Note = tuple[str, str, str]  # kind, name, path

SDK = os.path.dirname(os.path.abspath(__file__)) + os.sep
_STANDARD: frozenset[str] = getattr(sys, "stdlib_module_names", frozenset())


def is_ours(frame: FrameType) -> bool:
    """Say whether a frame runs the SDK's code."""
    return frame.f_code.co_filename.startswith(SDK)


class Notes:
    """Keeps each observation once. Paths in the working folder become relative to it."""

    def __init__(self, root: str) -> None:
        self.root = os.path.join(root, "")
        self.tell: Callable[[dict[str, str]], None] | None = None
        self._thread = get_ident()
        self._seen: set[Note] = set()
        self._new: list[Note] = []
        # Processes that the user's code forks never report, so they write their notes here.
        self._shared = -1
        self._owner = 0
        self._taken = 0

    def add(self, kind: str, name: str = "", path: str = "") -> None:
        """Note something, unless it is known."""
        note = (kind, name, path.removeprefix(self.root))
        if note in self._seen:
            return
        self._seen.add(note)
        # A crash or a timeout must depend on these too. They are few, and only one thread may write frames.
        urgent = kind in ("code", "text") or kind == "import" and name not in _STANDARD
        if urgent and self.tell and get_ident() == self._thread and (name + path).isascii():
            self.tell({"kind": kind, "name": name, "path": note[2]})
        else:
            self._new.append(note)
        if self._owner and self._owner != os.getpid():
            try:
                os.write(self._shared, marshal.dumps(note).hex().encode() + b"\n")
            except OSError:
                self._owner = 0  # The child closed its descriptors.

    def share_with_children(self) -> None:
        """Collect what this process's forks will note."""
        if self._owner:
            return
        path = os.path.join(os.environ.get("TMPDIR", "/tmp"), f"metewand-{os.urandom(8).hex()}")
        try:
            self._shared = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
            os.unlink(path)
        except OSError as error:
            print(f"metewand: cannot see what child processes load: {error}", file=sys.stderr)
        else:
            self._owner = os.getpid()

    def pending(self) -> bool:
        """Say whether anything is new."""
        return bool(self._new) or (self._owner > 0 and self._unread() > 0)

    def take(self) -> list[Note]:
        """Return what is new, once."""
        if self._owner:
            lines = os.pread(self._shared, self._unread(), self._taken).split(b"\n")[:-1]
            self._taken += sum(map(len, lines)) + len(lines)
            fresh = {marshal.loads(bytes.fromhex(line.decode())) for line in lines} - self._seen
            self._seen |= fresh
            self._new += sorted(fresh)
        taken = self._new[:]
        del self._new[: len(taken)]  # Another thread may have added more.
        return taken

    def _unread(self) -> int:
        return os.fstat(self._shared).st_size - self._taken
