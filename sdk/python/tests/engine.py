"""The engine's side of the protocol, enough to drive a real worker process."""

import fcntl
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

MAIN = Path(__file__).resolve().parents[1] / "metewand" / "_main.py"
# Workers may run on another interpreter, which then needs no pytest.
PYTHON = os.environ.get("WORKER_PYTHON", sys.executable)
PATIENCE = 120


def pipe():
    """Return a pipe whose ends are clear of the descriptors that a worker is given."""
    ends = os.pipe()
    moved = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 20) for end in ends]
    for end in ends:
        os.close(end)
    return moved


def wait_until_dead(pid):
    """Wait for a process that is not our child: until it is gone, it could read the next fork's request."""
    deadline = time.monotonic() + PATIENCE
    while "\nState:\tZ" not in Path("/proc", str(pid), "status").read_text():
        assert time.monotonic() < deadline
        time.sleep(0.001)


class Line:
    """A pair of pipes to a process."""

    def __init__(self):
        requests, self.requests = pipe()
        self.replies, replies = pipe()
        self.far_ends = [requests, replies]
        self.unread = b""
        self.observations = []

    def write(self, data):
        with open(self.requests, "wb", closefd=False) as file:
            file.write(data)

    def send(self, **request):
        self.write(json.dumps(request).encode() + b"\n")

    def receive(self):
        """Return the next frame but for observations, or None at the end."""
        while b"\n" not in self.unread:
            assert select.select([self.replies], [], [], PATIENCE)[0], "the worker is silent"
            if not (data := os.read(self.replies, 1 << 16)):
                return None
            self.unread += data
        line, self.unread = self.unread.split(b"\n", 1)
        assert len(line) <= 1 << 20
        frame = json.loads(line)
        if frame["type"] != "observed":
            return frame
        self.observations += frame["observations"]
        return self.receive()

    def answer(self):
        """Return the next answer, with the trace frames that follow it merged in."""
        answer = self.receive()
        if answer and answer.get("more"):
            answer["points"] = []
            while (frame := self.receive())["type"] != "done":
                assert frame.pop("type") == "trace"
                answer["points"] += frame.pop("points", [])
                answer.update(frame)
        return answer

    def ask(self, **request):
        self.send(**request)
        return self.finish()

    def finish(self):
        answer = self.answer()
        return self.ask(type="start") if answer and answer["type"] == "ready" else answer


class Worker(Line):
    """A worker process, started in a folder."""

    def __init__(self, argv, folder, log):
        super().__init__()
        self.forks = Line()
        self.log = log
        ends = self.far_ends + self.forks.far_ends

        def place_descriptors():
            for number, end in enumerate(ends, 3):
                os.dup2(end, number)

        with open(log, "ab") as file:
            self.process = subprocess.Popen(
                argv,
                cwd=folder,
                env={"PATH": os.environ["PATH"], "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(log.parent / "site")},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                close_fds=False,
                preexec_fn=place_descriptors,
                start_new_session=True,
            )
        for end in ends:
            os.close(end)

    def forked(self, *calls):
        """Return the answers of one new fork to the calls, and then kill it."""
        forked = self.ask(type="fork", call=calls[0])
        assert forked["type"] == "forked", forked
        answers = [self.forks.finish(), *(self.forks.ask(**call) for call in calls[1:])]
        os.kill(forked["pid"], signal.SIGKILL)
        wait_until_dead(forked["pid"])
        return answers

    def close(self):
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        self.process.wait()
        for end in (self.requests, self.replies, self.forks.requests, self.forks.replies):
            os.close(end)
