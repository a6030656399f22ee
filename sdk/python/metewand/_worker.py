"""A worker's life: say hello, load the user's code, and answer requests. See docs/protocol.md."""

from __future__ import annotations

import gc
import os
import sys
from time import sleep

from ._calls import Calls
from ._channel import Channel, batches
from ._errors import Unsupported, describe
from ._json import dump, parse
from ._observe import Observer
from ._preload import load_lazy_submodules, run_opening_imports
from ._project import Project
from ._randomness import Randomness
from ._template import Template, rehearse_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any, NoReturn

    from ._calls import Request

PROTOCOL = 1
_HAS_AFFINITY = hasattr(os, "sched_setaffinity")
_REQUESTS = {
    "dataset": ("materialize",),
    "preparation": ("prepare",),
    "implementation": ("execute", "reset", "applicable"),
    "evaluator": ("evaluate",),
}


def main() -> NoReturn:
    """Serve the engine until it has no more requests."""
    channel = Channel()
    del sys.argv[1:]
    try:
        hello = _request(channel.read())
        if hello["type"] != "hello" or hello.get("protocol") == PROTOCOL and hello.get("role") not in _REQUESTS:
            raise Unsupported(f"the first request must be a hello with one of the roles {', '.join(_REQUESTS)}")
    except Unsupported as error:
        channel.send(dump(describe(error, os.getcwd(), "")))
        channel.exit(1)
    if hello.get("protocol") != PROTOCOL:
        channel.send(dump({"type": "hello", "protocol": PROTOCOL}))
        channel.exit(1)
    Worker(channel, hello).serve()


class Worker:
    """A process with one role's code loaded, or a fork of one."""

    def __init__(self, channel: Channel, hello: Request) -> None:
        tracking = hello.get("tracking") or {}
        self._channel = channel
        self._root = os.getcwd()
        self._project_folder: str = tracking.get("project", "")
        self._observer = Observer(self._root, tracking, self._tell)
        self._randomness = Randomness()
        self._template = Template(channel, self._randomness)
        self._rehearsed = False
        self._cpus: list[int] | None = None  # of the latest start
        try:
            callbacks = self._load(hello.get("callbacks") or {}, hello["role"])
            self._randomness.loaded(self._project.global_values())
        except BaseException as error:
            self._answer(self._failure(error))
            channel.exit(1)
        self._calls = Calls(callbacks, channel, self._pause)
        self._handlers = {name: getattr(self._calls, name) for name in _REQUESTS[hello["role"]]}
        self._starts = _usual_starts()
        gc.freeze()
        optional = {"fork": self._template.can_fork(), "affinity": _HAS_AFFINITY}
        capabilities = ["pause", "reset", "trace", "batch", *filter(optional.get, optional)]
        greeting = {"protocol": PROTOCOL, "role": hello["role"], "capabilities": capabilities, "pid": os.getpid()}
        self._answer(dump({"type": "hello", **greeting})[:-1])

    def serve(self) -> NoReturn:
        """Answer requests for good."""
        while True:
            request: Request = {}
            try:
                request = _request(self._channel.read())
                if request["type"] == "fork":
                    if pid := self._fork(request["call"]):
                        self._answer(f'{{"type":"forked","pid":{pid}')
                        continue
                    request = request["call"]
                answer = self._call(request)
            except BaseException as error:
                answer = self._failure(error)
            if "log_mark" in request:
                self._channel.mark_log(request["log_mark"])
            if request.get("type") == "execute":
                self._answer_first(answer)
            else:
                self._answer(answer)

    def _load(self, named: dict[str, dict[str, str]], role: str) -> dict[str, Callable[..., Any]]:
        self._project = project = Project(self._root, [place["file"] for place in named.values()], self._compile)
        callbacks = {name: project.callback(place["file"], place["symbol"]) for name, place in named.items()}
        if role == "implementation" and "function" in named:
            first = named.get("prepare") or named["function"]
            run_opening_imports(project, first["file"], first["symbol"])
        load_lazy_submodules(project, callbacks.values())
        return callbacks

    def _compile(self, relative: str, source: bytes, path: str) -> CodeType:
        if b"seed(" in source and not self._project.provides("random"):
            self._randomness.watch()
        return self._observer.compile(relative, source, path)

    def _fork(self, call: Request) -> int:
        self._calls.dataset.hold(call.get("dataset_dir"))
        self._calls.prepared.hold(call.get("problem_dir"))
        if not self._template.can_fork():
            raise Unsupported(
                "a fork is unsafe: this process has other threads, or a generator that forks would replay"
            )
        self._report()  # or each fork would report what loading the inputs imported
        pid = self._template.fork()
        self._calls.owns_inputs = not pid
        return pid

    def _call(self, request: Request) -> str:
        handler: Callable[[Request], str] | None = self._handlers.get(request["type"])
        if not handler:
            raise Unsupported(f"this worker serves {', '.join(self._handlers)}, not {request['type']!r}")
        return handler(request)

    def _pause(self) -> None:
        if not self._rehearsed:
            self._rehearsed = True
            rehearse_result()
        self._answer('{"type":"ready"')
        line = self._channel.read()
        self._cpus = self._starts[line] if line in self._starts else _cpus_of_start(line)
        if self._cpus:
            os.sched_setaffinity(0, self._cpus)

    def _failure(self, error: BaseException) -> str:
        self._observer.failed(error)
        if self._channel.stray:
            self._channel.exit(_status_of_stray(error))
        return dump(describe(error, self._root, self._project_folder))[:-1]

    def _answer(self, answer: str) -> None:
        self._report()
        self._channel.send(answer + "}")

    def _answer_first(self, answer: str) -> None:
        """Answer, which stops the engine's clock, and only then report the rest."""
        recorder, self._calls.recorder = self._calls.recorder, None
        if not recorder and not self._observer.pending():
            self._channel.send(answer + "}")
            return
        self._channel.send(answer + ',"more":true}')
        if self._cpus:
            sleep(5e-5)  # The engine may be waiting for this very core, to read its clock.
        self._report()
        for frame in recorder.frames() if recorder else ():
            self._channel.send(frame)
        self._channel.send('{"type":"done"}')

    def _tell(self, observation: dict[str, str]) -> None:
        if not self._channel.stray:
            self._channel.interject(dump({"type": "observed", "observations": [observation]}))

    def _report(self) -> None:
        if self._observer.pending():
            for observations in batches(map(dump, self._observer.report())):
                self._channel.send(f'{{"type":"observed","observations":{observations}}}')


def _request(line: bytes) -> Request:
    try:
        request = parse(line)
    except ValueError as error:
        raise Unsupported(f"a request is not JSON: {error}") from None
    if type(request) is not dict or type(request.get("type")) is not str:
        raise Unsupported("a request must be an object with a type")
    return request


def _cpus_of_start(line: bytes) -> list[int] | None:
    request = _request(line)
    if request["type"] != "start":
        raise Unsupported("the request after ready must be start")
    return request.get("cpus")


def _usual_starts() -> dict[bytes, list[int] | None]:
    """Return the cores of each start that is to be expected, since parsing one would be on the clock."""
    cpus = sorted(os.sched_getaffinity(0)) if _HAS_AFFINITY else []
    return {b'{"type":"start"}\n': None, f'{{"type":"start","cpus":{dump(cpus)}}}\n'.encode(): cpus}


def _status_of_stray(error: BaseException) -> int:
    """Treat an exception in a process that the user's code forked as the interpreter would."""
    if isinstance(error, SystemExit) and (error.code is None or isinstance(error.code, int)):
        return error.code or 0
    sys.excepthook(type(error), error, error.__traceback__)
    return 1
