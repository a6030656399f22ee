"""The Python side of Metewand: what a benchmark's functions and analyses may import."""

from ._answers import Evaluation, Exclusion
from ._context import Context
from ._results import load_results
from ._trace import Trace
from ._values import Factor, Table, load, read_json

__all__ = ["Context", "Evaluation", "Exclusion", "Factor", "Table", "Trace", "load", "load_results", "read_json"]
