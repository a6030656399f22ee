"""Forks that each start from the code and data that one process has loaded."""

from __future__ import annotations

import gc
import os
import sys

from ._outputs import deliver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._channel import Channel
    from ._randomness import Randomness


class Template:
    """A process that makes forks, and never waits for one."""

    def __init__(self, channel: Channel, randomness: Randomness) -> None:
        self._channel = channel
        self._randomness = randomness
        self._forks: list[int] = []
        self._modules_when_alone = 0
        # pandas and scikit-learn import PyArrow where it is installed, whose allocator would start an idle thread.
        os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")

    def can_fork(self) -> bool:
        """Say whether a fork is safe. It would lack any other thread, and inherit the locks which that one holds."""
        if not (self._channel.can_fork and self._randomness.survives_fork):
            return False
        # A template runs nothing of the user's after loading, so only an import can start a thread.
        if self._modules_when_alone != len(sys.modules) and _is_alone():
            self._modules_when_alone = len(sys.modules)
        return self._modules_when_alone == len(sys.modules)

    def fork(self) -> int:
        """Return the fork's process ID, or 0 in the fork."""
        self._forks = [pid for pid in self._forks if _is_running(pid)]
        self._randomness.before_fork()
        gc.freeze()  # Otherwise a collection in the fork would copy every inherited page.
        pid = self._channel.fork()
        if pid:
            self._forks.append(pid)
        else:
            self._randomness.after_fork()
        return pid


def rehearse_result() -> None:
    """Encode a small result, so that a new process takes the page faults of our code before its clock starts."""
    numpy = sys.modules.get("numpy")
    flat = {"a": 0.5, "b": numpy.empty(1) if numpy else 1}
    for result in (flat, {**flat, "c": [0.5]}):
        deliver(result, str, "result")


def _is_alone() -> bool:
    try:
        return len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


def _is_running(pid: int) -> bool:
    try:
        return not os.waitpid(pid, os.WNOHANG)[0]
    except ChildProcessError:  # The user's code ignores SIGCHLD.
        return False
