"""The worker's ends of the pipes: frames in, frames out, and the log."""

from __future__ import annotations

import io
import os
import sys

from ._json import dump

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, NoReturn

MAX_FRAME = 1 << 20
MAX_INLINE = 32 << 10
_OWN = (3, 4)
_FORKS = (5, 6)
# Characters in one frame of a long list. UTF-8 takes up to four bytes for each.
_BATCH = MAX_FRAME // 5


class Channel:
    """The descriptors of one process, which no child of the user's inherits."""

    def __init__(self) -> None:
        if not all(map(_keep_private, _OWN)):
            sys.exit("This is a metewand worker, which `metewand build` starts with descriptors 3 and 4 open.")
        self.can_fork = all(map(_keep_private, _FORKS))
        self._requests = open(_OWN[0], "rb", closefd=False)
        self._fork_requests = open(_FORKS[0], "rb", closefd=False) if self.can_fork else self._requests
        self._replies = _OWN[1]
        self._held = _OWN + _FORKS if self.can_fork else _OWN
        self._log = os.dup(2)  # The user's code may redirect the standard ones.
        self._forking = False
        self.stray = False  # True in a process that the user's code forked.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # By lines, so that the log shows how far a crashed method got.
                stream.reconfigure(
                    encoding="utf-8", errors="backslashreplace", line_buffering=True, write_through=False
                )
        os.register_at_fork(after_in_child=self._after_fork)

    def read(self) -> bytes:
        """Return the next request's line, or exit after the last."""
        line = self._requests.readline(MAX_FRAME + 1)
        if not line:
            self.exit(0)
        if line[-1] != 10:
            if len(line) > MAX_FRAME:
                self.send(
                    dump({"type": "error", "code": "unsupported", "message": "a frame is over the limit of 1 MiB"})
                )
            self.exit(1)
        return line

    def send(self, frame: str) -> None:
        """Flush the log, then write one frame."""
        if self.stray:
            self.exit(0)
        _flush()
        self.interject(frame)

    def interject(self, frame: str) -> None:
        """Write one frame, whatever the user's code is doing with the log."""
        data = (frame + "\n").encode("utf-8", "replace")
        try:
            written = os.write(self._replies, data)
            while written < len(data):
                written += os.write(self._replies, data[written:])
        except BrokenPipeError:
            self.exit(1)

    def mark_log(self, mark: str) -> None:
        """Tell the engine where one call's log ends."""
        _flush()
        os.write(self._log, mark.encode())

    def fork(self) -> int:
        """Fork, and move the child to the descriptors for forks."""
        self._forking = True
        try:
            pid = os.fork()
        finally:
            self._forking = False
        if not pid:
            os.close(_OWN[0])
            os.close(_OWN[1])
            self._requests, self._replies, self._held = self._fork_requests, _FORKS[1], _FORKS
            self.can_fork = False
        return pid

    def exit(self, status: int) -> NoReturn:
        """End at once: the interpreter's own shutdown is slow, and waits for the user's threads."""
        _flush()
        os._exit(status)

    def _after_fork(self) -> None:
        # Left open in the user's children, the pipes would hide this process's death.
        if not self._forking and not self.stray:
            self.stray = True
            for descriptor in self._held:
                os.close(descriptor)


def batches(items: Iterable[str]) -> Iterator[str]:
    """Join JSON texts into arrays that each fit in a frame."""
    batch: list[str] = []
    size = 0
    for item in items:
        if batch and size + len(item) > _BATCH:
            yield f"[{','.join(batch)}]"
            batch, size = [], 0
        batch.append(item)
        size += len(item) + 1
    if batch:
        yield f"[{','.join(batch)}]"


def fits(text: str, limit: int) -> bool:
    """Say whether text takes at most so many bytes."""
    return len(text) <= limit and (text.isascii() or len(text.encode()) <= limit)


def _keep_private(descriptor: int) -> bool:
    try:
        os.set_inheritable(descriptor, False)
    except OSError:
        return False
    return True


def _flush() -> None:
    stream: Any
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        try:
            stream.flush()
        except Exception:  # The user's code closed or replaced it.
            pass
