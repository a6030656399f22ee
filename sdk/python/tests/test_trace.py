"""Buffered profiles."""

import json
import os
from pathlib import Path

import pytest

LOOP = """
    def function(data, context):
        x = [0]
        for k in context.parameters.get("indices", range(1, 21)):
            x[0] = k
            if not context.trace.record(k, snapshot=lambda: {"x": x}, gap=1 / max(k, 1), seen=x):
                break
        return {"x": x}
"""
TARGET = {"metric": "gap", "direction": "at_most", "threshold": 0.15}


@pytest.mark.parametrize(
    ("plan", "snapshots", "points", "last", "stop"),
    [
        ({}, list(range(1, 21)), 20, 20, ""),
        ({"every": 8}, [1, 8, 16], 20, 20, ""),
        ({"every": 8, "target": TARGET}, [1, 7, 8, 16], 20, 20, ""),
        ({"indices": [2, 5]}, [2, 5], 5, 5, "schedule_exhausted"),
        ({"indices": [2, 5], "target": TARGET}, [2, 5, 7], 20, 20, ""),
        ({"every": 8, "max_points": 9}, [1, 8], 9, 9, "max_trace_points"),
        ({"every": 8, "max_snapshots": 2}, [1, 8], 8, 8, "max_observations"),
        ({"max_bytes": 2 * len('{"x":[1]}')}, [1, 2], 2, 3, "max_buffer_bytes"),
        ({"max_time_ns": 1}, [], 0, 1, "max_active_time"),
    ],
)
def test_schedules_and_limits(bench, plan, snapshots, points, last, stop):
    answer = bench.run(LOOP, trace=plan)
    assert [point["value"] for point in answer["points"] if "value" in point] == [{"x": [k]} for k in snapshots]
    assert [point["metrics"] for point in answer["points"]] == [
        {"gap": 1 / k, "seen": [k]} for k in range(1, points + 1)
    ]
    assert (answer["value"], answer["stop"]) == ({"x": [last]}, stop)
    times = [*(point["time_ns"] for point in answer["points"]), answer["instrumented_time_ns"]]
    assert times == sorted(times)


def test_a_check_that_was_stepped_over_is_taken_once(bench):
    answer = bench.run(LOOP, trace={"indices": [2, 3, 9]}, parameters={"indices": [0, 5, 6, 10]})
    assert [point["index"] for point in answer["points"] if "value" in point] == [5, 10]


def test_without_a_profile_nothing_is_kept(bench):
    answer = bench.run(LOOP)
    assert (answer["value"], answer.get("points", [])) == ({"x": [20]}, [])


def test_the_clock_stands_still_for_a_snapshot(bench):
    code = "import time\ndef function(d, c): c.trace.record(0, lambda: [time.sleep(0.05)]); return 1"
    answer = bench.run(code, trace={})
    assert answer["implementation_time_ns"] - answer["instrumented_time_ns"] >= 50e6


def test_points_survive_an_error(bench):
    answer = bench.run("def function(d, c): c.trace.record(1, [1]); c.trace.record(2.5)", trace={})
    assert "integer index" in answer["message"]
    assert [point["value"] for point in answer["points"]] == [[1]]


def test_a_long_trace_takes_many_frames(bench):
    code = "def function(d, c): return all(c.trace.record(k, 'é' * 16000) for k in range(100))"
    assert len(bench.run(code, trace={})["points"]) == 100


def test_large_snapshots_are_files_and_count_towards_the_limit(bench):
    folder = bench.folder()
    code = "def function(d, c): return [c.trace.record(k, [k] * 50000) for k in range(4)]"
    answer = bench.run(code, trace={"dir": folder, "max_bytes": 250_000})
    assert answer["value"] == [True, True, False, False]
    assert sorted(os.listdir(folder)) == [point["dir"] for point in answer["points"]]
    assert json.loads(Path(folder, answer["points"][1]["dir"], "data.json").read_text()) == [1] * 50000
