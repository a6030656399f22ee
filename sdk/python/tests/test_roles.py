"""Each role gets what it may see, and its answer arrives as the protocol has it."""

import json
import os
from pathlib import Path

import pytest

VISIBLE = """
    NAMES = '''parameters problem_parameters seed small_seed parent_seed parent_small_seed semantics prepared
        control trace dataset_dir problem_dir output_dir result_dir'''.split()

    def function(*arguments):
        return {"names": sorted(name for name in NAMES if hasattr(arguments[-1], name)), "count": len(arguments)}
"""
METHOD = "control dataset_dir output_dir parameters prepared problem_dir problem_parameters seed small_seed trace"


@pytest.mark.parametrize(
    ("role", "kind", "count", "names"),
    [
        (
            "dataset",
            "materialize",
            2,
            "dataset_dir output_dir parameters parent_seed parent_small_seed seed small_seed",
        ),
        ("preparation", "prepare", 2, "dataset_dir output_dir parameters problem_parameters"),
        ("implementation", "execute", 2, METHOD),
        (
            "evaluator",
            "evaluate",
            3,
            "dataset_dir parameters prepared problem_dir problem_parameters result_dir semantics",
        ),
    ],
)
def test_a_role_sees_only_its_own(bench, role, kind, count, names):
    everything = {"seed": 1, "parent_seed": 2, "dataset_dir": bench.value({}), "output_dir": bench.folder()}
    answer = bench.start(VISIBLE, role).ask(type=kind, result={}, control={"k": 1}, **everything)
    assert answer["value"] == {"names": names.split(), "count": count}


def test_a_generator_gets_typed_parameters_and_seeds(bench):
    worker = bench.start("def function(c): return [repr(c.parameters), c.seed, c.small_seed]", "dataset")
    answer = worker.ask(type="materialize", parameters={"n": 1, "x": 1.0}, seed=2**53 - 1, output_dir=bench.folder())
    assert answer["value"] == ["{'n': 1, 'x': 1.0}", 2**53 - 1, 2**31 - 1]


@pytest.mark.parametrize(
    ("name", "advice"), [("seed", "not available to an evaluator"), ("reg", "context.parameters['reg']")]
)
def test_a_missing_attribute_says_why(bench, name, advice):
    worker = bench.start(f"def function(data, result, context): context.{name}", "evaluator")
    assert advice in worker.ask(type="evaluate", result={}, parameters={"reg": 1})["message"]


@pytest.mark.parametrize(("pause", "before"), [("before_prepare", ""), ("before_execute", "prepare\n")])
def test_the_lifecycle(bench, pause, before):
    code = """
        def prepare(data, context): print("prepare"); return [data["x"], context.prepared]
        def function(state, context): print("function"); return sum(state)
        def convert(output, context): print("convert"); return {"sum": output}
        def reset(state, context): print("reset", state)
    """
    worker = bench.start(code, callbacks=("prepare", "function", "convert", "reset"))
    worker.send(**bench.execute(pause=pause, dataset_dir=bench.value({"x": 1}), problem_dir=bench.value(2)))
    assert worker.answer() == {"type": "ready"}
    assert worker.log.read_text() == before
    answer = worker.ask(type="start")
    assert answer["value"] == {"sum": 3}
    assert answer["implementation_time_ns"] > 0
    assert worker.ask(type="reset") == {"type": "done"}
    assert worker.log.read_text() == "prepare\nfunction\nconvert\nreset [1, 2]\n"


def test_applicable(bench):
    code = """
        from metewand import Exclusion
        def applicable(data, context): return [None, Exclusion("big", "too big"), False][context.parameters["k"]]
    """
    worker = bench.start(code, callbacks=("applicable",))
    applies, excluded, wrong = (worker.ask(type="applicable", parameters={"k": k}) for k in range(3))
    assert applies == {"type": "result"}
    assert excluded == {"type": "result", "exclusion": {"code": "big", "message": "too big"}}
    assert wrong["code"] == "malformed"


def test_a_batch_of_evaluations(bench):
    code = """
        import metewand
        def function(data, result, context):
            print("judging", result["k"], end="")
            data["seen"].append(result.pop("k"))
            stored = metewand.load(context.result_dir)
            return metewand.Evaluation({"seen": data["seen"], "dir": context.result_dir}, stored["verdict"])
    """
    worker, dataset = bench.start(code, "evaluator"), bench.value({"seen": []})
    for k, verdict in enumerate(["reached", "maybe", "invalid"]):
        worker.send(type="evaluate", dataset_dir=dataset, result={"k": k, "verdict": verdict}, log_mark="|")
    first, second, third = (worker.answer() for _ in range(3))
    assert (first["verdict"], first["value"]["seen"]) == ("reached", [0])
    assert "'not_reached'" in second["message"]
    assert (third["verdict"], third["value"]["seen"]) == ("invalid", [2])
    assert not os.path.exists(first["value"]["dir"])
    assert worker.log.read_text() == "judging 0|judging 1|judging 2|"


def test_a_large_result_travels_as_a_file(bench):
    output = bench.folder()
    answer = bench.run("def function(data, context): return {'text': 'é' * 20000}", output_dir=output)
    assert "value" not in answer
    assert json.loads(Path(output, "data.json").read_bytes()) == {"text": "é" * 20000}


def test_metrics_must_fit_in_a_frame(bench):
    worker = bench.start("def function(data, result, context): return {'x': 'x' * result}", "evaluator")
    assert "1 MiB" in worker.ask(type="evaluate", result=1 << 20)["message"]
    assert worker.ask(type="evaluate", result=1)["value"] == {"x": "x"}


def test_another_version_gets_ours(bench):
    assert bench.launch().ask(type="hello", protocol=2, role="future") == {"type": "hello", "protocol": 1}


@pytest.mark.parametrize(
    "line", [b"nonsense\n", b"[]\n", b'{"type":"materialize"}\n', b"x" * (2**20 + 1)], ids=range(4)
)
def test_a_bad_request_is_refused(bench, line):
    worker = bench.start("def function(data, context): pass")
    worker.write(line)
    assert worker.answer()["code"] == "unsupported"
