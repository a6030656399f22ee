"""Buffered profiles: the points that one run of a method records."""

from __future__ import annotations

import os
import sys
from time import perf_counter_ns

from ._channel import MAX_INLINE, batches, fits
from ._outputs import Malformed, deliver, remove_folder, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_NEVER = 1 << 63


class Trace:
    """``context.trace``. Outside a buffered profile it keeps nothing, so one function serves every policy."""

    __slots__ = ()

    def record(self, index: int, snapshot: Any = None, **metrics: Any) -> bool:
        """Record a point, and return False when it is time to stop.

        ``snapshot`` is a result for the evaluator to judge, or a function that
        returns one. It is called and copied only when a check is due. ``metrics``
        are the method's own, and decide no verdict. The instrumented clock
        stands still meanwhile.
        """
        return True


class Recorder(Trace):
    """The trace of a buffered profile."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._every: int = plan.get("every", 0)
        self._indices: list[int] = sorted(plan.get("indices", ()), reverse=True)
        self._due = self._indices[-1] if self._indices else 0 if self._every else -_NEVER
        self._target: dict[str, Any] | None = plan.get("target")
        self._ends_with_schedule = self._target is None
        self._max_points: int = plan.get("max_points") or _NEVER
        self._max_time: int = plan.get("max_time_ns") or _NEVER
        self._snapshots_left: int = plan.get("max_snapshots") or _NEVER
        self._bytes_left: int = plan.get("max_bytes") or _NEVER
        self._dir: str = plan.get("dir", "")
        # Metrics of these types cannot change, so they are encoded after the run.
        self._immutable: set[type] = {float, int, bool, type(None)}
        self._points: list[tuple[int, int, dict[str, Any] | str, str]] = []
        self._origin = 0  # When the clock would have started, had it never stood still.
        self._open = False
        self._stop = ""
        self._elapsed: int | None = None

    def start(self, now: int) -> None:
        """Start the instrumented clock."""
        self._origin, self._open = now, True

    def finish(self, now: int) -> None:
        """Stop it, as the method's function returns."""
        self._elapsed, self._open = now - self._origin, False

    def record(self, index: int, snapshot: Any = None, **metrics: Any) -> bool:
        time = perf_counter_ns() - self._origin
        if not self._open:
            return self._closed()
        if time > self._max_time:
            return self._end("max_active_time")
        if type(index) is not int or index.bit_length() > 63:
            index = _whole(index)
        kept: dict[str, Any] | str = metrics
        for metric in metrics.values():
            if type(metric) not in self._immutable:
                kept = self._copied(metrics)
                break
        if snapshot is not None and (self._target and self._meets(self._target, metrics) or index >= self._due):
            self._check(index, time, kept, snapshot)
        else:
            self._points.append((index, time, kept, ""))
        if len(self._points) >= self._max_points:
            self._end("max_trace_points")
        self._origin = perf_counter_ns() - time
        return self._open

    def frames(self) -> Iterator[str]:
        """Yield the frames that report the trace."""
        for points in batches(_point_text(*point) for point in self._points):
            yield f'{{"type":"trace","points":{points}}}'
        if self._elapsed is not None:
            yield f'{{"type":"trace","instrumented_time_ns":{self._elapsed},"stop":"{self._stop}"}}'

    def _closed(self) -> bool:
        if not self._origin:
            raise RuntimeError("context.trace.record belongs in the method's `function`, not in its `prepare`")
        return False

    def _end(self, reason: str) -> bool:
        self._stop, self._open = self._stop or reason, False
        return False

    def _copied(self, metrics: dict[str, Any]) -> str:
        if numpy := sys.modules.get("numpy"):
            numbers = (numpy.float16, numpy.float32, numpy.float64, numpy.int32, numpy.int64, numpy.bool_)
            self._immutable.update(numbers)
        text = text_of(metrics, None, "the trace's metrics")
        if not fits(text, MAX_INLINE):
            raise Malformed("the metrics of one trace point are limited to 32 KiB; put arrays in its snapshot")
        return text

    def _meets(self, target: dict[str, Any], metrics: dict[str, Any]) -> bool:
        value = metrics.get(target["metric"])
        if value is None:
            return False
        met = value >= target["threshold"] if target["direction"] == "at_least" else value <= target["threshold"]
        if met:
            self._target = None
        return bool(met)

    def _check(self, index: int, time: int, metrics: dict[str, Any] | str, snapshot: Any) -> None:
        name = str(len(self._points))
        folder = os.path.join(self._dir, name)
        has_files = False

        def made() -> str:
            nonlocal has_files
            if not has_files:
                os.mkdir(folder)
                has_files = True
            return folder

        fields = deliver(snapshot() if callable(snapshot) else snapshot, made, "snapshot")
        self._bytes_left -= len(fields.partition(":")[2].encode())
        if has_files:
            self._bytes_left -= sum(os.path.getsize(os.path.join(folder, file)) for file in os.listdir(folder))
            fields += f',"dir":"{name}"'
        if self._bytes_left < 0:
            if has_files:
                remove_folder(folder)
            self._end("max_buffer_bytes")
            return
        self._points.append((index, time, metrics, fields))
        self._snapshots_left -= 1
        if not self._snapshots_left:
            self._end("max_observations")
        if index >= self._due:
            self._advance(index)

    def _advance(self, index: int) -> None:
        if self._indices:
            while self._indices and self._indices[-1] <= index:
                self._indices.pop()
            self._due = self._indices[-1] if self._indices else _NEVER
            if not self._indices and self._ends_with_schedule:
                self._end("schedule_exhausted")
        elif self._every:
            self._due = (index // self._every + 1) * self._every


def _whole(index: Any) -> int:
    number: int = index.__index__() if hasattr(index, "__index__") else _NEVER
    if number.bit_length() > 63:
        raise TypeError(
            f"trace.record takes an integer index of 64 bits first, such as the iteration, not {index!r:.40}"
        )
    return int(number)


def _point_text(index: int, time: int, metrics: dict[str, Any] | str, snapshot: str) -> str:
    if metrics:
        text = metrics if isinstance(metrics, str) else text_of(metrics, None, "the trace's metrics")
        snapshot = f',"metrics":{text}{snapshot}'
    return f'{{"index":{index},"time_ns":{time}{snapshot}}}'
