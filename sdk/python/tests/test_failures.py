"""Whatever the user's code does, the answer is one frame that points at that code."""

import pytest


def test_a_traceback_has_only_the_users_frames(bench):
    bench.write("lib/helper.py", "def fail():\n    raise ValueError('singular')\n")
    answer = bench.run("""
        from lib.helper import fail
        def function(data, context):
            try:
                fail()
            except ValueError:
                context.semantics
    """)
    files = [line.strip() for line in answer["traceback"].splitlines() if line.startswith("  File")]
    assert files == [
        f'File "{bench.project}/m.py", line 4, in function',
        f'File "{bench.project}/lib/helper.py", line 2, in fail',
        f'File "{bench.project}/m.py", line 6, in function',
    ]
    assert "raise ValueError('singular')" in answer["traceback"]
    assert answer["message"].startswith("AttributeError: context.semantics is not available to a method")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def function(:", "(m.py, line 1)"),
        ("import absent_package", "ModuleNotFoundError: No module named 'absent_package'"),
        ("def functoin(): pass", "m.py defines no 'function'; did you mean 'functoin'?"),
        ("function = 3", "not a function"),
        ("def function(data): pass", "takes 1 positional argument but 2 were given"),
        ("def function(d, c): raise SystemExit(3)", "sys.exit(3)"),
        ("def function(d, c): function(d, c)", "RecursionError"),
        ("def function(d, c): raise ValueError('\\ud800' + '\\0' * 10**7)", "ValueError"),
        ("class E(Exception): __str__ = None\ndef function(d, c): raise E", "E"),
    ],
)
def test_errors(bench, code, message):
    answer = bench.run(code)
    assert answer["type"] == "error"
    assert message in answer["message"]
    assert "importlib" not in answer.get("traceback", "")
    assert "_worker.py" not in answer.get("traceback", "")


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        ("return {'a': [{1}]}", "malformed", "result['a'][0]"),
        ("pass", "malformed", "returned None"),
        ("raise OSError(28, 'full')", "no_space", "full"),
    ],
)
def test_error_codes(bench, body, code, message):
    answer = bench.run(f"def function(data, context): {body}")
    assert (answer["code"], message in answer["message"]) == (code, True)


def test_a_message_does_not_name_the_private_copy(bench):
    answer = bench.run("def function(data, context): open(__file__ + '.txt')")
    assert answer["message"].endswith(": 'm.py.txt'")


def test_a_crash_is_not_hidden_by_children_and_keeps_its_log(bench):
    answer = bench.run("""
        import os, subprocess, time
        def function(data, context):
            subprocess.Popen(["sleep", "600"], close_fds=False)
            if not os.fork():
                time.sleep(600)
            print("so far")
            os._exit(7)
    """)
    assert answer is None
    assert bench.workers[0].process.wait() == 7
    assert bench.workers[0].log.read_text() == "so far\n"


@pytest.mark.parametrize(("ending", "status"), [("return {'child': 1}", 0), ("raise SystemExit(4)", 4), ("1 / 0", 1)])
def test_a_fork_of_the_users_never_answers(bench, ending, status):
    answer = bench.run(f"""
        import os
        def function(data, context):
            if not os.fork():
                {ending}
            return {{"status": os.WEXITSTATUS(os.wait()[1])}}
    """)
    assert answer["value"] == {"status": status}
    assert answer["children_peak_bytes"] > 1 << 20


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(bench, method):
    code = f"""
        import multiprocessing
        def square(x): return x * x
        def function(data, context):
            with multiprocessing.get_context("{method}").Pool(1) as pool:
                return pool.map(square, [2, 3])
    """
    assert bench.start(code, file="solvers/m.py").forked(bench.execute())[0]["value"] == [4, 9]


def test_closed_streams(bench):
    code = "import sys\ndef function(data, context): sys.stdout.close(); sys.stderr = None; return 1"
    assert bench.run(code)["value"] == 1
