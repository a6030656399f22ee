"""Entry files load wherever they are and whatever they are called."""

import pytest

RETURN_X = "\ndef function(data, context): return x\n"


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("random.py", "import random; x = random.randint(3, 3)"),
        ("solvers/random.py", "import statistics; x = statistics.mean([3])"),
        ("time.py", "x = 3"),
        ("os.py", "import os; x = len(os.sep) + 2"),
        ("code/m.py", "from .near import x; import code; code.interact"),
        ("installed.py", "from installed import x"),
        ("solvers/installed.py", "from installed import x"),
        ("installed/m.py", "from installed import x"),
        ("solvers/m.py", "from near import x"),
        ("solvers/m.py", "from .near import x"),
        ("solvers/m.py", "from solvers.near import x"),
        ("my solvers/é-1.py", "from near import x"),
        ("v1.2.py", "x = 3"),
        ("solvers/__init__.py", "from .near import x"),
        ("metewand.py", "from metewand import Evaluation; x = 3"),
    ],
)
def test_names_and_places(bench, file, code):
    bench.write("installed.py", "x = 3", bench.site)
    bench.write((bench.copy / file).with_name("near.py"), "x = 3")
    answer = bench.run(code + RETURN_X, file=file)
    assert answer.get("value") == 3, answer


def test_the_project_comes_before_installed_packages(bench):
    bench.write("helper.py", "x = 1", bench.site)
    bench.write("helper.py", "x = 2")
    assert bench.run("from helper import x" + RETURN_X)["value"] == 2
    assert not list(bench.copy.rglob("__pycache__"))


@pytest.mark.parametrize("folder", ["", "solvers/"])
def test_an_entry_file_runs_once(bench, folder):
    bench.write(folder + "helper.py", "from m import x")
    assert bench.run("print('ran'); x = 3; import helper" + RETURN_X, file=folder + "m.py")["value"] == 3
    assert bench.workers[0].log.read_text() == "ran\n"


def test_a_traceback_survives_a_shadowed_module(bench):
    bench.write("linecache.py", "")
    answer = bench.run("import linecache\ndef function(data, context): 1 / 0")
    assert 'm.py", line 2' in answer["traceback"]


@pytest.mark.parametrize(
    ("body", "imports"),
    [("'A docstring.'; import slow", 1), ("print(end=''); import slow", 2), ("import near, slow", 2)],
)
def test_only_opening_imports_move_to_the_template(bench, body, imports):
    bench.write("slow.py", "print('imported')", bench.site)
    bench.write("near.py", "")
    worker = bench.start(f"def function(data, context): {body}; return 1")
    for _ in range(2):
        assert worker.forked(bench.execute())[0]["value"] == 1
    assert worker.log.read_text() == "imported\n" * imports


def test_a_failing_opening_import_fails_the_call(bench):
    worker = bench.start("def function(data, context):\n    import absent_package")
    assert "line 2, in function" in worker.ask(**bench.execute())["traceback"]


def test_lazy_submodules_load_where_the_method_names_them(bench):
    bench.write(
        "lazy/__init__.py",
        "def __getattr__(name): return __import__('importlib').import_module('lazy.' + name)",
        bench.site,
    )
    for name in ("used", "unused"):
        bench.write(f"lazy/{name}/__init__.py", f"print('{name}'); x = 1", bench.site)
    worker = bench.start("""
        import lazy
        def other(): return lazy.unused.x
        def helper(): return lazy.used.x
        def function(data, context): return helper()
    """)
    assert worker.log.read_text() == "used\n"
