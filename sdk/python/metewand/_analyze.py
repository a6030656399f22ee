"""Parses a source file into what the engine needs to key it by function. It runs none of it.

The engine remembers an answer by the digests of the file and of this module. It is
loaded on its own, so it imports nothing from the package.
"""

from __future__ import annotations

import ast
import builtins
import re
import warnings
from hashlib import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, Union

    Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*_FUNCTIONS, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS)
_EFFECTS = (ast.Call, ast.NamedExpr, ast.Starred, *_COMPREHENSIONS)

# How much code can see without naming it: the values of a reference's "sees".
_OWN_FILE, _ALL_FILES, _ALL_TEXT = 1, 2, 3
_BUILTIN_SIGHT = dict.fromkeys(("globals", "eval", "exec", "__annotations__"), _OWN_FILE)
_ALL_SEEING = (["sys", "modules"], ["object", "__subclasses__"])
_SIGHT = {
    **dict.fromkeys(("__globals__", "f_globals", "f_locals", "getmodule", "get_objects"), _ALL_FILES),
    **dict.fromkeys(("getsource", "getsourcelines", "findsource", "getcomments", "linecache"), _ALL_TEXT),
    **dict.fromkeys(("co_firstlineno", "f_lineno"), _ALL_TEXT),
}
# These wrap what they decorate and leave no other trace. Given a signature, Numba would compile at once.
_INERT_DECORATORS = (
    *("builtins.property", "builtins.staticmethod", "builtins.classmethod", "dataclasses.dataclass"),
    *("functools.cache", "functools.lru_cache", "functools.cached_property", "contextlib.contextmanager"),
    *("numba.jit", "numba.njit", "jax.jit"),
)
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
            is_value = not isinstance(statement, _FUNCTIONS) or bool(statement.decorator_list)
            functions[name] = {**_unit([statement], digest), "value": is_value}
        elif isinstance(statement, ast.If) and _is_main_guard(statement.test):
            script += statement.body
            top += statement.orelse
        else:
            top.append(statement)
    return {
        "whole": _digest(module.body),
        "top": {**_unit(top, _digest(top)), "words": _words([*top, *defaults])},
        "script": _unit(script, ""),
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
    if not isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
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
    return not any(isinstance(part, _EFFECTS) for part in _same_scope(node, _FUNCTIONS))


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
    return ".".join(_chain(decorator)) in decorators


def _named_defaults(statement: ast.stmt) -> list[ast.AST]:
    """Return the defaults that take a value from a name as the statement runs."""
    signatures = [node for node in ast.walk(statement) if isinstance(node, ast.arguments)]
    defaults = [default for node in signatures for default in (*node.defaults, *node.kw_defaults) if default]
    return [default for default in defaults if any(isinstance(node, ast.Name) for node in ast.walk(default))]


def _words(nodes: Iterable[ast.AST]) -> list[str]:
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
            words.update(re.findall(r"[^\W\d]\w*", _text(node)))
    return sorted(words)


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
        "words": _words(statements),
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
