"""Questions about a syntax tree, asked of the built-in ``_ast``: ``ast`` is slow to import."""

from __future__ import annotations

import _ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def imported_names(statement: Any) -> list[str]:
    """Return the top-level names that a statement imports, if it is an absolute import."""
    if isinstance(statement, _ast.Import):
        return [alias.name.partition(".")[0] for alias in statement.names]
    if isinstance(statement, _ast.ImportFrom) and statement.module and not statement.level:
        return [statement.module.partition(".")[0]]
    return []


def imports_of(node: Any) -> set[str]:
    """Return the top-level names that are imported anywhere within a node."""
    names = set(imported_names(node))
    for block in _BLOCKS:
        for statement in getattr(node, block, ()):
            names |= imports_of(statement)
    return names


def opening_imports(module: Any, name: str) -> list[Any]:
    """Return the imports that a plain top-level function runs before anything else."""
    definitions = [node for node in module.body if isinstance(node, _ast.FunctionDef) and node.name == name]
    if len(definitions) != 1 or definitions[0].decorator_list:
        return []
    imports = []
    for statement in definitions[0].body:
        if imported_names(statement):
            imports.append(statement)
        elif not (isinstance(statement, _ast.Expr) and isinstance(statement.value, _ast.Constant)):
            break
    return imports
