"""Imports that a method would otherwise repeat, on the clock, in every fork.

They are chosen from its code and not learnt from earlier calls, so that every
measurement starts from the same state, whatever ran before it.
"""

from __future__ import annotations

import _ast
import os
from types import CodeType, FunctionType, ModuleType

from ._syntax import imported_names, opening_imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ._project import Project


def run_opening_imports(project: Project, file: str, symbol: str) -> None:
    """Import the installed packages that a function begins by importing.

    Any later import stays where it is, since what precedes it may set a variable
    that the package reads, or decide against it.
    """
    for statement in opening_imports(project.tree(file), symbol):
        if any(map(project.provides, imported_names(statement))):
            return
        try:
            exec(compile(_ast.Module([statement], []), os.path.join(project.root, file), "exec"), {})
        except Exception:
            return  # The call raises it again, as a failure of its own.


def load_lazy_submodules(project: Project, callbacks: Iterable[Any]) -> None:
    """Load submodules such as ``numpy.random``, which their package imports on first use, where the code names them."""
    pending, seen = list(callbacks), set()
    while pending:
        function = pending.pop()
        if type(function) is not FunctionType or function in seen or not project.holds(function.__code__.co_filename):
            continue
        seen.add(function)
        names = _names(function.__code__)
        for name in names:
            value = function.__globals__.get(name)
            if type(value) is not ModuleType:
                pending.append(value)
            elif project.holds(vars(value).get("__file__") or ""):
                pending.extend(map(vars(value).get, names))
            elif "__getattr__" in vars(value):
                _load_submodules(value, names)


def _names(code: CodeType) -> list[str]:
    nested = (name for constant in code.co_consts if type(constant) is CodeType for name in _names(constant))
    return list(dict.fromkeys((*code.co_names, *nested)))


def _load_submodules(package: ModuleType, names: list[str]) -> None:
    for folder in vars(package).get("__path__", ()):
        for name in names:
            if name not in vars(package) and os.path.isdir(os.path.join(folder, name)):
                try:
                    getattr(package, name)
                except Exception:
                    continue  # The name was another object's attribute, or the call raises it again.
