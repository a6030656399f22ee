"""Finds what a piece of code names, imports and can see without naming it."""

from __future__ import annotations

import ast
import re

from ._analyze_tree import bound, dotted, same_scope, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, Union

    Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]

# How much code can see without naming it: the values of a reference's "sees".
_OWN_FILE, _ALL_FILES, _ALL_TEXT = 1, 2, 3
_BUILTIN_SIGHT = dict.fromkeys(("globals", "eval", "exec", "__annotations__"), _OWN_FILE)
_ALL_SEEING = (["sys", "modules"], ["object", "__subclasses__"])
_SIGHT = {
    **dict.fromkeys(("__globals__", "f_globals", "f_locals", "getmodule", "get_objects"), _ALL_FILES),
    **dict.fromkeys(("getsource", "getsourcelines", "findsource", "getcomments", "linecache"), _ALL_TEXT),
    **dict.fromkeys(("co_firstlineno", "f_lineno"), _ALL_TEXT),
}
_IMPORTERS = ("import_module", "__import__")


def unit(statements: list[ast.stmt], digest: str) -> dict[str, Any]:
    """Return the description of some statements that are keyed as one piece."""
    references = _References()
    for statement in statements:
        references.visit(statement)
    return {
        "digest": digest,
        "names": sorted(references.names),
        "words": words_in(statements),
        "imports": references.imports,
        "folders": references.folders,
        "sees": references.sees,
    }


def words_in(nodes: Iterable[ast.AST]) -> list[str]:
    """Return every name that code reads or holds in a string, by which it might come at a value."""
    words = set()
    for node in (part for root in nodes for part in ast.walk(root)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            words.add(node.id)
        elif isinstance(node, ast.Attribute):
            words.add(node.attr)
        elif isinstance(node, ast.alias) and node.asname:
            words.add(node.name)
        else:
            words.update(re.findall(r"[^\W\d]\w*", string(node)))
    return sorted(words)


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
        parameters = {name.arg for name in same_scope(node.args) if isinstance(name, ast.arg)}
        assigned = {name for statement in body for name in bound(statement)}
        shared = {n for part in body for g in same_scope(part) if isinstance(g, ast.Global) for n in g.names}
        self._visit_within(parameters | assigned - shared, body)

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        self.visit(node.generators[0].iter)
        targets = {name for generator in node.generators for name in bound(generator.target)}
        self._visit_within(targets, list(ast.iter_child_nodes(node)))

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_Name(self, node: ast.Name | ast.Attribute) -> None:
        chain = dotted(node)
        if not chain and isinstance(node, ast.Attribute):
            self._see(_SIGHT.get(node.attr, 0))
            self.visit(node.value)
            return
        self._see(*(_SIGHT.get(name, 0) for name in chain))
        if not any(chain[0] in scope for scope in self._locals):
            self.names.add(".".join(chain))
            builtin = chain[-1] if chain[0] == "builtins" else chain[0]
            self._see(_BUILTIN_SIGHT.get(builtin, 0), _ALL_FILES if chain[:2] in _ALL_SEEING else 0)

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
        chain = dotted(node.func) or [""]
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
        if start.startswith(".") and package and string(package[0]):
            start = string(package[0]) + start
        if string(node.args[0]):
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
    if string(node):
        yield string(node)
    for child in ast.iter_child_nodes(node):
        yield from _strings(child)


def _known_start(node: ast.AST) -> str:
    """Return what a computed string is sure to start with. The module's own package is a dot."""
    if isinstance(node, ast.JoinedStr) and node.values:
        first = node.values[0]
        if isinstance(first, ast.FormattedValue) and dotted(first.value) in (["__name__"], ["__package__"]):
            return "."
        return string(first)
    if isinstance(node, ast.BinOp):
        return _known_start(node.left).partition("%")[0]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "format":
        return string(node.func.value).partition("{")[0]
    return "." if dotted(node) in (["__name__"], ["__package__"]) else string(node)
