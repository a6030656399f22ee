"""Prints the SDK's own costs, as the CPU time of a real worker. Run: python tests/benchmark.py"""

import statistics
import tempfile
from pathlib import Path

from conftest import Bench

RECORDS = 100_000
CALLS = 5_000
TRACED = f"""
    import time
    def function(data, context):
        began = time.process_time_ns()
        for k in range({RECORDS}):
            context.trace.record(k, snapshot=data, gap=0.5)
        return time.process_time_ns() - began
"""
CLOCK = "import time\ndef function(*arguments): return {'now': time.process_time_ns()}"


def record(bench):
    return bench.run(TRACED, trace={"indices": [RECORDS]})["value"] / RECORDS


def between_calls(worker, request):
    clocks = [worker.ask(**request)["value"]["now"] for _ in range(CALLS)]
    return statistics.median(after - before for before, after in zip(clocks, clocks[1:]))


def reused(bench):
    return between_calls(bench.start(CLOCK), bench.execute(dataset_dir=bench.value({"x": [0.5] * 100})))


def evaluation(bench):
    request = {"type": "evaluate", "dataset_dir": bench.value({"x": [0.5] * 100}), "result": {}, "log_mark": "|"}
    return between_calls(bench.start(CLOCK, "evaluator"), request)


def forked(bench):
    worker, request = bench.start(CLOCK), bench.execute(dataset_dir=bench.value({"x": [0.5] * 100}))
    return statistics.median(worker.forked(request)[0]["value"]["now"] for _ in range(200))


def start(bench):
    return statistics.median(bench.run(CLOCK)["value"]["now"] for _ in range(10))


def main():
    costs = {
        "trace.record with no check due": record,
        "a measurement in a reused worker": reused,
        "an evaluation": evaluation,
        "a fork, up to its function": forked,
        "a new worker, up to its function": start,
    }
    for name, measure in costs.items():
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(scratch).resolve())
            try:
                print(f"{measure(bench) / 1000:10.2f} µs  {name}")
            finally:
                for worker in bench.workers:
                    worker.close()


if __name__ == "__main__":
    main()
