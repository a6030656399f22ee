"""The ``context`` argument of every worker function."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._trace import Trace

_SMALL_SEED_SHIFT = 53 - 31

# Who has each attribute, for the error that the others get.
_HOLDERS = {
    "parameters": "every function",
    "problem_parameters": "every function but a dataset's",
    "seed": "datasets and methods",
    "small_seed": "datasets and methods",
    "parent_seed": "datasets with `from:`",
    "parent_small_seed": "datasets with `from:`",
    "semantics": "evaluators",
    "prepared": "methods and evaluators",
    "control": "methods",
    "trace": "methods",
    "dataset_dir": "functions that are given data",
    "problem_dir": "methods and evaluators",
    "output_dir": "datasets, preparations and methods",
    "result_dir": "evaluators",
}


class Context:
    """What a function knows about its call.

    A role has only the attributes that its result is keyed on; the others raise
    AttributeError. To call a function by hand, give it ``Context(seed=1, parameters={...})``.
    """

    parameters: dict[str, Any]
    problem_parameters: dict[str, Any]
    seed: int
    small_seed: int
    parent_seed: int
    parent_small_seed: int
    semantics: dict[str, Any]
    prepared: Any
    control: dict[str, Any]
    trace: Trace
    dataset_dir: str
    problem_dir: str | None
    output_dir: str
    result_dir: str

    _role = "this call"
    _make_result_dir: Callable[[], str] | None = None

    def __init__(self, **attributes: Any) -> None:
        if "seed" in attributes:
            attributes["small_seed"] = attributes["seed"] >> _SMALL_SEED_SHIFT
        if "parent_seed" in attributes:
            attributes["parent_small_seed"] = attributes["parent_seed"] >> _SMALL_SEED_SHIFT
        self.__dict__ = attributes

    def __repr__(self) -> str:
        return f"Context({', '.join(f'{name}={getattr(self, name)!r}' for name in self._names())})"

    def _names(self) -> list[str]:
        return [name for name in _HOLDERS if name in self.__dict__]

    def _missing(self, name: str) -> Any:
        if name == "result_dir" and self._make_result_dir:
            self.result_dir = self._make_result_dir()
            return self.result_dir
        if name in _HOLDERS:
            raise AttributeError(f"context.{name} is not available to {self._role}: it is for {_HOLDERS[name]}")
        if name in self.__dict__.get("parameters", ()):
            raise AttributeError(f"context has no {name!r}: write context.parameters[{name!r}]")
        raise AttributeError(f"context has no {name!r}: it has {', '.join(self._names())}")

    if not TYPE_CHECKING:  # A type checker would take it to allow any name.
        __getattr__ = _missing
