"""One call of the user's code for each kind of request."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from resource import RUSAGE_CHILDREN, getrusage
from time import perf_counter_ns

from ._answers import Evaluation, Exclusion
from ._channel import MAX_FRAME, fits
from ._context import Context
from ._inputs import Input
from ._json import dump
from ._outputs import Malformed, deliver, remove_folder, text_of
from ._trace import Recorder, Trace
from ._values import revive, save

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._channel import Channel

    Request = dict[str, Any]

_RESULT = '{"type":"result"'
_MAX_METRICS = MAX_FRAME - 1024  # leaves room for the rest of the frame
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
_NO_TRACE = Trace()


class Calls:
    """Serves requests. Each method returns its answer without the closing brace."""

    def __init__(self, callbacks: dict[str, Callable[..., Any]], channel: Channel, pause: Callable[[], None]) -> None:
        self.dataset = Input()
        self.prepared = Input()
        # The first call in a fork may have the template's values; all others get copies.
        self.owns_inputs = False
        self.recorder: Recorder | None = None  # of the last execute, until it is reported
        self._callbacks = callbacks
        self._channel = channel
        self._pause = pause
        self._last: tuple[Any, ...] = ()

    def materialize(self, request: Request) -> str:
        context = _context(request, "a dataset", "seed", "parent_seed", "dataset_dir", "output_dir")
        del context.problem_parameters
        parent = [self._inputs(request)[0]] if "dataset_dir" in request else []
        return self._result(self._call("function", *parent, context), request, "dataset")

    def prepare(self, request: Request) -> str:
        context = _problem_context(request, "a preparation", "dataset_dir", "output_dir")
        return self._result(self._call("function", self._inputs(request)[0], context), request, "prepared")

    def applicable(self, request: Request) -> str:
        context = _context(request, "`applicable`", "dataset_dir")
        answer = self._call("applicable", self._inputs(request)[0], context)
        if answer is None:
            return _RESULT
        if not isinstance(answer, Exclusion):
            raise Malformed(f"`applicable` returned {answer!r:.60}; return None, or metewand.Exclusion(code, message)")
        return f'{_RESULT},"exclusion":{dump({"code": answer.code[:256], "message": answer.message[:8192]})}'

    def execute(self, request: Request) -> str:
        self._last = ()
        pause = request.get("pause")
        data, prepared = self._inputs(request, timed=bool(pause))
        context = _context(request, "a method", "seed", "dataset_dir", "output_dir")
        context.prepared, context.problem_dir = prepared, request.get("problem_dir")
        context.control = request.get("control") or {}
        self.recorder = recorder = Recorder(request["trace"]) if "trace" in request else None
        context.trace = recorder or _NO_TRACE
        callbacks = self._callbacks
        function = callbacks["function"]

        if pause == "before_prepare":
            self._pause()
        state = self._call("prepare", data, context) if "prepare" in callbacks else data
        if pause == "before_execute":
            self._pause()
        began = perf_counter_ns()
        if recorder:
            recorder.start(began)
        try:
            output = function(state, context)
        finally:
            ended = perf_counter_ns()
            if recorder:
                recorder.finish(ended)
        if self._channel.stray:
            self._channel.exit(0)
        result = self._call("convert", output, context) if "convert" in callbacks else output
        # Held for reset, and so that freeing them is not on the clock.
        self._last = (state, context, data, output, result)
        if result is None:
            raise Malformed(f"`{'convert' if 'convert' in callbacks else 'function'}` returned None, not a result")
        answer = self._result(result, request, "result")
        children = getrusage(RUSAGE_CHILDREN).ru_maxrss * _MAXRSS_UNIT
        return f'{answer},"implementation_time_ns":{ended - began},"children_peak_bytes":{children}'

    def reset(self, request: Request) -> str:
        last, self._last = self._last, ()
        if last and "reset" in self._callbacks:
            self._call("reset", *last[:2])
        return '{"type":"done"'

    def evaluate(self, request: Request) -> str:
        data, prepared = self._inputs(request)
        context = _problem_context(request, "an evaluator", "dataset_dir", "result_dir")
        context.prepared, context.problem_dir = prepared, request.get("problem_dir")
        context.semantics = request.get("semantics") or {}
        made: list[str] = []
        if "result_dir" in request:
            result = Input().take(request["result_dir"], timed=False)
        else:
            result = revive(request["result"])
            context._make_result_dir = lambda: _write_temporary(revive(request["result"]), made)
        try:
            return _evaluation(self._call("function", data, result, context))
        finally:
            for folder in made:
                remove_folder(folder)

    def _inputs(self, request: Request, timed: bool = False) -> tuple[Any, Any]:
        get = Input.take if self.owns_inputs else Input.copy
        self.owns_inputs = False
        dataset_dir = request.get("dataset_dir")
        data = get(self.dataset, dataset_dir, timed)
        return data if dataset_dir else {}, get(self.prepared, request.get("problem_dir"), timed)

    def _call(self, callback: str, *arguments: Any) -> Any:
        returned = self._callbacks[callback](*arguments)
        if self._channel.stray:
            self._channel.exit(0)
        return returned

    @staticmethod
    def _result(value: Any, request: Request, name: str) -> str:
        if isinstance(value, Exclusion):
            raise Malformed("only a method's `applicable` callback may return an Exclusion")
        return _RESULT + deliver(value, lambda: str(request["output_dir"]), name)


def _context(request: Request, role: str, *visible: str) -> Context:
    context = Context(**{name: request[name] for name in visible if name in request})
    context._role = role
    context.parameters = request.get("parameters") or {}
    context.problem_parameters = request.get("problem_parameters") or {}
    return context


def _problem_context(request: Request, role: str, *visible: str) -> Context:
    context = _context(request, role, *visible)
    context.parameters = context.problem_parameters = context.parameters or context.problem_parameters
    return context


def _write_temporary(result: Any, made: list[str]) -> str:
    folder = os.path.join(os.environ.get("TMPDIR") or "/tmp", "metewand-result-" + os.urandom(8).hex())
    os.mkdir(folder, 0o700)
    made.append(folder)
    save(result, folder)
    return folder


def _evaluation(answer: Any) -> str:
    verdict = ""
    if isinstance(answer, Evaluation):
        answer, verdict = answer.metrics, f',"verdict":{dump(answer.verdict)}'
    if type(answer) is not dict and not isinstance(answer, Mapping):
        raise Malformed(
            f"the evaluator returned {answer!r:.60}; return a dict of metrics, or metewand.Evaluation(metrics, verdict)"
        )
    metrics = text_of(answer, None, "metrics")
    if not fits(metrics, _MAX_METRICS):
        raise Malformed("the metrics do not fit in a frame of 1 MiB; return summaries of large arrays")
    return f'{_RESULT},"value":{metrics}{verdict}'
