"""The C worker in docs/protocol.md works as it is printed."""

import shutil
import subprocess
from pathlib import Path

import pytest

PAGE = Path(__file__).resolve().parents[3] / "docs" / "protocol.md"


@pytest.mark.skipif(not shutil.which("cc"), reason="cc is not installed")
def test_the_c_worker(bench):
    bench.write("worker.c", PAGE.read_text(encoding="utf-8").split("```c\n")[1].split("```")[0])
    subprocess.run(["cc", "-Wall", "-Werror", "worker.c", "-o", "worker"], cwd=bench.copy, check=True)
    worker = bench.launch(["./worker"])
    assert worker.ask(type="hello", protocol=1, role="implementation") == {"type": "hello", "protocol": 1}
    assert worker.ask(type="execute", dataset_dir=bench.value({"values": [0, 1, 4, 9]}))["value"] == {"estimate": 3.5}
    assert worker.ask(type="execute", dataset_dir=bench.value({}))["type"] == "error"
