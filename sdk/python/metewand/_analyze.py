"""Parses a source file into what the engine needs to key it by function. It runs none of it.

The engine remembers an answer by the digests of the file and of this module. It is
loaded on its own, so it imports nothing from the package.
"""

from __future__ import annotations

import ast
import builtins
import warnings
from hashlib import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Union

    Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*_FUNCTIONS, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS)
_EFFECTS = (ast.Call, ast.NamedExpr, ast.Starred, *_COMPREHENSIONS)

# How much code can see without naming it: the values of a reference's "sees".
_OWN_FILE, _ALL_FILES, _ALL_TEXT = 1, 2, 3
_BUILTIN_SIGHT = {"globals": _OWN_FILE, "eval": _OWN_FILE, "exec": _OWN_FILE}
_SIGHT = {
    **dict.fromkeys(("__globals__", "f_globals", "f_locals", "getmodule", "get_objects"), _ALL_FILES),
    **dict.fromkeys(("getsource", "getsourcelines", "findsource", "getcomments", "linecache"), _ALL_TEXT),
    **dict.fromkeys(("co_firstlineno", "f_lineno"), _ALL_TEXT),
}
_IMPORTERS = ("import_module", "__import__")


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
    bindings = [name for statement in module.body for name in _bound(statement, imports=True)]
    bindings += [name for node in ast.walk(module) if isinstance(node, ast.Global) for name in node.names]
    top: list[ast.stmt] = []
    script: list[ast.stmt] = []
    functions = {}
    for statement in module.body:
        if isinstance(statement, _FUNCTIONS) and _is_plain(statement) and bindings.count(statement.name) == 1:
            # Where a function stands matters only if it takes a value from, or hides, another binding.
            placed = "*" in bindings or hasattr(builtins, statement.name) or _has_named_default(statement)
            digest = _digest([statement], str(len(top)) if placed else "")
            functions[statement.name] = _unit([statement], digest)
        elif isinstance(statement, ast.If) and _is_main_guard(statement.test):
            script += statement.body
            top += statement.orelse
        else:
            top.append(statement)
    return {
        "whole": _digest(module.body),
        "top": _unit(top, _digest(top)),
        "script": _unit(script, ""),
        "functions": functions,
    }


def _digest(statements: list[ast.stmt], salt: str = "") -> str:
    return sha256("\n".join([salt, *map(ast.dump, statements)]).encode()).hexdigest()


def _is_plain(function: Function) -> bool:
    """Say whether defining a function does nothing but bind its name."""
    if function.decorator_list or function.name.startswith("__") and function.name.endswith("__"):
        return False
    header = [function.args, *filter(None, [function.returns])]
    return not any(isinstance(node, _EFFECTS) for part in header for node in _same_scope(part, _FUNCTIONS))


def _has_named_default(function: Function) -> bool:
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    return any(isinstance(node, ast.Name) for default in defaults for node in ast.walk(default))


def _is_main_guard(test: ast.expr) -> bool:
    if not (isinstance(test, ast.Compare) and len(test.ops) == 1 and isinstance(test.ops[0], ast.Eq)):
        return False
    sides = [test.left, *test.comparators]
    return any(_chain(side) == ["__name__"] for side in sides) and "__main__" in map(_text, sides)


def _same_scope(node: ast.AST, scopes: tuple[type[ast.AST], ...] = _SCOPES) -> Iterator[ast.AST]:
    """Yield a node and those beneath it, without entering a scope."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, scopes):
            pending.extend(ast.iter_child_nodes(node))


def _bound(statement: ast.AST, imports: bool = False) -> Iterator[str]:
    """Yield the names that a statement binds in the scope that holds it."""
    for node in _same_scope(statement):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            yield node.name
        elif isinstance(node, ast.arg):
            yield node.arg
        elif imports and isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def _chain(node: ast.AST) -> list[str]:
    """Return ["a", "b"] for the expression a.b, and nothing for one that does not start with a name."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return [node.id, *reversed(names)] if isinstance(node, ast.Name) else []


def _text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _known_start(node: ast.AST) -> str:
    """Return what a computed string is sure to start with. The module's own package is a dot."""
    if isinstance(node, ast.JoinedStr) and node.values:
        first = node.values[0]
        if isinstance(first, ast.FormattedValue) and _chain(first.value) in (["__name__"], ["__package__"]):
            return "."
        return _text(first)
    if isinstance(node, ast.BinOp):
        return _known_start(node.left).partition("%")[0]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "format":
        return _text(node.func.value).partition("{")[0]
    return "." if _chain(node) in (["__name__"], ["__package__"]) else _text(node)


def _unit(statements: list[ast.stmt], digest: str) -> dict[str, Any]:
    references = _References()
    for statement in statements:
        references.visit(statement)
    return {
        "digest": digest,
        "names": sorted(references.names),
        "imports": references.imports,
        "folders": references.folders,
        "sees": references.sees,
    }


class _References(ast.NodeVisitor):
    """Collects the global names that code mentions and the modules that it imports.

    It may err towards fewer names, since a function that it misses has a tripwire.
    """

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.imports: list[dict[str, Any]] = []
        self.folders: list[list[str]] = []
        self.sees = 0
        self._locals: list[set[str]] = []

    def visit_FunctionDef(self, node: Function | ast.Lambda) -> None:
        body: list[ast.AST] = [*node.body] if isinstance(node.body, list) else [node.body]
        for child in ast.iter_child_nodes(node):
            if child not in body:
                self.visit(child)
        parameters = {name.arg for name in _same_scope(node.args) if isinstance(name, ast.arg)}
        assigned = {name for statement in body for name in _bound(statement)}
        shared = {n for part in body for g in _same_scope(part) if isinstance(g, ast.Global) for n in g.names}
        self._visit_within(parameters | assigned - shared, body)

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        self.visit(node.generators[0].iter)
        targets = {name for generator in node.generators for name in _bound(generator.target)}
        self._visit_within(targets, list(ast.iter_child_nodes(node)))

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_Name(self, node: ast.Name | ast.Attribute) -> None:
        chain = _chain(node)
        if not chain and isinstance(node, ast.Attribute):
            self._see(_SIGHT.get(node.attr, 0))
            self.visit(node.value)
            return
        self._see(*(_SIGHT.get(name, 0) for name in chain))
        if not any(chain[0] in scope for scope in self._locals):
            self.names.add(".".join(chain))
            self._see(_BUILTIN_SIGHT.get(chain[0], 0), _ALL_FILES if chain[:2] == ["sys", "modules"] else 0)

    visit_Attribute = visit_Name

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.imports.append({"module": alias.name, "as": alias.asname or ""})

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            module = "." * node.level + (node.module or "")
            self.imports.append({"module": module, "name": alias.name, "as": alias.asname or alias.name})
            self._see(_SIGHT.get(alias.name, 0), _ALL_FILES if (module, alias.name) == ("sys", "modules") else 0)

    def visit_Call(self, node: ast.Call) -> None:
        chain = _chain(node.func) or [""]
        if chain[-1] in _IMPORTERS and node.args:
            self._import_by_call(node)
        elif chain[-2:-1] == ["path"] and chain[-1] in ("insert", "append", "extend") or chain[-1] == "addsitedir":
            self.folders.append(list(_strings(node)))
        elif chain in (["vars"], ["dir"], ["locals"]) and not node.args and not self._locals:
            self._see(_OWN_FILE)
        self.generic_visit(node)

    def _import_by_call(self, node: ast.Call) -> None:
        start = _known_start(node.args[0])
        package = [*node.args[1:2], *(keyword.value for keyword in node.keywords if keyword.arg == "package")]
        if start.startswith(".") and package and _text(package[0]):
            start = _text(package[0]) + start
        if _text(node.args[0]):
            self.imports.append({"module": start, "whole": True})
        elif start:
            self.imports.append({"module": start, "whole": True, "prefix": True})
        else:
            self._see(_ALL_FILES)

    def _visit_within(self, names: set[str], nodes: list[ast.AST]) -> None:
        self._locals.append(names)
        for node in nodes:
            self.visit(node)
        self._locals.pop()

    def _see(self, *levels: int) -> None:
        self.sees = max(self.sees, *levels)


def _strings(node: ast.AST) -> Iterator[str]:
    """Yield the strings in an expression, in the order in which they are written."""
    if _text(node):
        yield _text(node)
    for child in ast.iter_child_nodes(node):
        yield from _strings(child)
