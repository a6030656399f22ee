import json
import sys
import tempfile
import textwrap

import pytest
from engine import MAIN, PYTHON, Worker


class Bench:
    """A project, a worker's copy of it, and the workers started there."""

    def __init__(self, scratch):
        self.scratch = scratch
        self.copy, self.project, self.site = (scratch / name for name in ("copy", "project", "site"))
        self.workers = []
        for folder in (self.copy, self.project, self.site):
            folder.mkdir()

    def write(self, path, text, folder=None):
        file = (folder or self.copy) / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"))

    def folder(self):
        return tempfile.mkdtemp(dir=self.scratch)

    def value(self, value):
        folder = self.folder()
        self.write("data.json", json.dumps(value), self.scratch / folder)
        return folder

    def launch(self, argv=(PYTHON, "-u", MAIN)):
        self.workers.append(Worker(argv, self.copy, self.scratch / "log"))
        return self.workers[-1]

    def start(self, code, role="implementation", file="m.py", callbacks=("function",)):
        """Start a worker whose callbacks are the functions of those names in code. Its answer is in .hello."""
        self.write(file, code)
        worker = self.launch()
        named = {name: {"file": file, "symbol": name} for name in callbacks}
        tracking = {"project": str(self.project)}
        worker.hello = worker.ask(type="hello", protocol=1, role=role, callbacks=named, tracking=tracking)
        return worker

    def execute(self, **fields):
        return {"type": "execute", "seed": 1, "output_dir": self.folder(), "pause": "before_prepare", **fields}

    def run(self, code, file="m.py", **fields):
        """Return a method's answer to one execute, or the error with which it failed to load."""
        worker = self.start(code, file=file)
        return worker.ask(**self.execute(**fields)) if worker.hello["type"] == "hello" else worker.hello


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path.resolve())
    yield bench
    for worker in bench.workers:
        worker.close()


@pytest.fixture(scope="session")
def worker_packages():
    if PYTHON != sys.executable:
        pytest.skip(f"the packages of {PYTHON} are unknown")
