"""Parses a source file into what the engine needs to key it by function. It runs none of it.

The engine remembers an answer by the digests of the file and of the _analyze modules.
They are loaded on their own, so they import nothing else from the package.
"""

from __future__ import annotations

import ast
import builtins
import warnings
from hashlib import sha256

from ._analyze_references import unit, words_in
from ._analyze_tree import COMPREHENSIONS, FUNCTIONS, bound, dotted, same_scope, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


_EFFECTS = (ast.Call, ast.NamedExpr, ast.Starred, *COMPREHENSIONS)

# These wrap what they decorate and leave no other trace. Given a signature, Numba would compile at once.
_INERT_DECORATORS = (
    *("builtins.property", "builtins.staticmethod", "builtins.classmethod", "dataclasses.dataclass"),
    *("functools.cache", "functools.lru_cache", "functools.cached_property", "contextlib.contextmanager"),
    *("numba.jit", "numba.njit", "jax.jit"),
)


def analyze(source: bytes) -> dict[str, Any]:
    """Return the outline of a file, or the error that keeps it from compiling."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _outline(ast.parse(source))
    except SyntaxError as error:
        place = {"line": error.lineno or 0, "column": max(error.offset or 0, 0)}
        return {"error": {"message": error.msg, "source": (error.text or "").rstrip("\r\n"), **place}}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"error": {"message": str(error) or type(error).__name__}}


def _outline(module: ast.Module) -> dict[str, Any]:
    bindings = [name for statement in module.body for name in bound(statement, imports=True)]
    bindings += [name for node in ast.walk(module) if isinstance(node, ast.Global) for name in node.names]
    top: list[ast.stmt] = []
    script: list[ast.stmt] = []
    functions = {}
    defaults: list[ast.AST] = []
    decorators = _inert_decorators(module, bindings)
    for statement in module.body:
        name = _defined(statement, decorators)
        if name and bindings.count(name) == 1 and not (name.startswith("__") and name.endswith("__")):
            own = _named_defaults(statement)
            defaults += own
            # Where a definition stands matters only if it takes a value from, or hides, another binding.
            placed = "*" in bindings or hasattr(builtins, name) or own
            digest = _digest([statement], str(len(top)) if placed else "")
            is_value = not isinstance(statement, FUNCTIONS) or bool(statement.decorator_list)
            functions[name] = {**unit([statement], digest), "value": is_value}
        elif isinstance(statement, ast.If) and _is_main_guard(statement.test):
            script += statement.body
            top += statement.orelse
        else:
            top.append(statement)
    return {
        "whole": _digest(module.body),
        "top": {**unit(top, _digest(top)), "words": words_in([*top, *defaults])},
        "script": unit(script, ""),
        "functions": functions,
    }


def _digest(statements: list[ast.stmt], salt: str = "") -> str:
    return sha256("\n".join([salt, *map(ast.dump, statements)]).encode()).hexdigest()


def _defined(statement: ast.stmt, decorators: set[str]) -> str:
    """Return the name that a statement binds, if it does nothing else."""
    if isinstance(statement, (ast.Assign, ast.AnnAssign)):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        value = statement.value
        # Nothing can stand in for None, True or False, which are told by their identity.
        if (
            len(targets) > 1
            or not value
            or not _is_literal(value)
            or isinstance(ast.literal_eval(value), (bool, type(None)))
        ):
            return ""
        return targets[0].id if isinstance(targets[0], ast.Name) and _has_no_effect(statement) else ""
    if not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        return ""
    if not all(_is_inert(decorator, decorators) for decorator in statement.decorator_list):
        return ""
    if isinstance(statement, ast.ClassDef):  # A base class or a metaclass may keep a register.
        inert = not (statement.bases or statement.keywords) and all(
            _is_member(part, decorators) for part in statement.body
        )
    else:
        inert = all(map(_has_no_effect, filter(None, [statement.args, statement.returns])))
    return statement.name if inert else ""


def _is_member(statement: ast.stmt, decorators: set[str]) -> bool:
    """Say whether a statement in a class does nothing but define a method or a field."""
    if isinstance(statement, (ast.Assign, ast.AnnAssign, ast.Expr)):
        stores = [node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)]
        literal = not statement.value or _is_literal(statement.value)
        return literal and _has_no_effect(statement) and all(isinstance(node, ast.Name) for node in stores)
    return isinstance(statement, ast.Pass) or bool(_defined(statement, decorators))


def _is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return True


def _has_no_effect(node: ast.AST) -> bool:
    return not any(isinstance(part, _EFFECTS) for part in same_scope(node, FUNCTIONS))


def _inert_decorators(module: ast.Module, bindings: list[str]) -> set[str]:
    """Return the spellings that this file has for them."""
    origins = {} if "*" in bindings else {name: f"builtins.{name}" for name in vars(builtins) if name not in bindings}
    for statement in module.body:
        if isinstance(statement, ast.Import) or isinstance(statement, ast.ImportFrom) and not statement.level:
            prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
            for alias in statement.names:
                if bindings.count(alias.asname or alias.name) == 1:
                    origins[alias.asname or alias.name] = prefix + alias.name
    return {
        name + known[len(origin) :]
        for name, origin in origins.items()
        for known in _INERT_DECORATORS
        if (known + ".").startswith(origin + ".")
    }


def _is_inert(decorator: ast.expr, decorators: set[str]) -> bool:
    if isinstance(decorator, ast.Call):
        if decorator.args or not all(_is_literal(option.value) for option in decorator.keywords):
            return False
        decorator = decorator.func
    return ".".join(dotted(decorator)) in decorators


def _named_defaults(statement: ast.stmt) -> list[ast.AST]:
    """Return the defaults that take a value from a name as the statement runs."""
    signatures = [node for node in ast.walk(statement) if isinstance(node, ast.arguments)]
    defaults = [default for node in signatures for default in (*node.defaults, *node.kw_defaults) if default]
    return [default for default in defaults if any(isinstance(node, ast.Name) for node in ast.walk(default))]


def _is_main_guard(test: ast.expr) -> bool:
    if not (isinstance(test, ast.Compare) and len(test.ops) == 1 and isinstance(test.ops[0], ast.Eq)):
        return False
    sides = [test.left, *test.comparators]
    return any(dotted(side) == ["__name__"] for side in sides) and "__main__" in map(string, sides)
