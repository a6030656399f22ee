"""Every call starts clean, in a fork or in a process that is reused."""

import pytest
from metewand._values import save

VANDAL = """
    calls = []
    def function(data, context):
        calls.append(1)
        seen = [len(calls), float(data["x"][0]), context.prepared[0], context.parameters["p"].pop()]
        data["x"][0] = context.prepared[0] = -1
        return seen
"""


def test_state_and_data(bench):
    worker = bench.start(VANDAL)
    for x in (5, 6):
        call = bench.execute(dataset_dir=bench.value({"x": [x]}), problem_dir=bench.value([7]), parameters={"p": [8]})
        for _ in range(2):
            assert [answer["value"] for answer in worker.forked(call, call, call)] == [[n, x, 7, 8] for n in (1, 2, 3)]
    assert [worker.ask(**call)["value"] for _ in range(2)] == [[1, 6, 7, 8], [2, 6, 7, 8]]


@pytest.mark.parametrize("length", [10, 100_000])
def test_arrays_are_private(bench, worker_packages, length):
    import numpy

    dataset = bench.folder()
    save({"x": numpy.ones(length)}, dataset)
    worker = bench.start(VANDAL)
    call = bench.execute(dataset_dir=dataset, problem_dir=bench.value([7]), parameters={"p": [8]})
    answers = [*worker.forked(call, call), *worker.forked(call), worker.ask(**call), worker.ask(**call)]
    assert [answer["value"][1] for answer in answers] == [1] * 5


def draws(bench, code):
    worker = bench.start(code + "\ndef function(data, context): return random.random()")
    forks = [worker.forked(bench.execute())[0]["value"] for _ in range(3)]
    return {*forks, bench.run(code + "\ndef function(data, context): return random.random()")["value"]}


@pytest.mark.parametrize(("seeding", "count"), [("", 4), ("random.seed()", 4), ("random.seed(1)", 1)])
@pytest.mark.parametrize("module", ["import random", "from numpy import random"])
def test_forks_draw_as_new_processes_do(bench, request, module, seeding, count):
    if "numpy" in module:
        request.getfixturevalue("worker_packages")
    assert len(draws(bench, f"{module}\n{seeding}")) == count


@pytest.mark.parametrize(
    ("generator", "forks"),
    [("default_rng()", False), ("RandomState()", False), ("default_rng(1)", True), ("RandomState(1)", True)],
)
def test_forks_never_replay_an_unseeded_generator(bench, worker_packages, generator, forks):
    worker = bench.start(f"from numpy import random\nrng = random.{generator}\ndef function(data, context): pass")
    assert ("fork" in worker.hello["capabilities"]) == forks


def test_a_process_with_threads_does_not_fork(bench):
    worker = bench.start("""
        import threading
        threading.Thread(target=threading.Event().wait).start()
        def function(data, context): return 1
    """)
    assert "fork" not in worker.hello["capabilities"]
    assert "threads" in worker.ask(type="fork", call=bench.execute())["message"]
    assert worker.ask(**bench.execute())["value"] == 1


def test_pyarrow_leaves_a_template_single_threaded(bench, worker_packages):
    pytest.importorskip("pyarrow")
    assert "fork" in bench.start("import pyarrow\ndef function(data, context): pass").hello["capabilities"]


def test_a_template_survives_unreadable_inputs(bench):
    worker = bench.start("def function(data, context): return data")
    assert worker.ask(type="fork", call=bench.execute(dataset_dir=bench.folder()))["type"] == "error"
    assert worker.forked(bench.execute(dataset_dir=bench.value([1])))[0]["value"] == [1]


def test_a_fork_that_has_worked_reports_a_library_that_c_code_loaded(bench):
    library = bench.site / "libplugin.so"
    worker = bench.start(f"""
        import _ctypes, ctypes, shutil
        from metewand import _observe_libraries
        shutil.copy(getattr(_ctypes, "__file__", "/dev/null"), {str(library)!r})
        dlopen = ctypes.CDLL(None).dlopen
        _observe_libraries.process_time = lambda: 100.0  # The fork works for just as long as its template has.
        def function(data, context): return dlopen({bytes(library)!r}, 1) != 0
    """)
    if not worker.forked(bench.execute(pause=None))[0]["value"]:
        pytest.skip("this Python has no library to copy")
    assert {"kind": "library", "name": "", "path": str(library)} in worker.forks.observations


def test_starting_imports_nothing_slow(bench):
    modules = bench.run("import sys\ndef function(data, context): return sorted(sys.modules)")["value"]
    assert not {"typing", "dataclasses", "inspect", "subprocess", "numpy", "traceback"} & set(modules)
