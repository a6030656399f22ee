"""Private views of a decoded value, one for each call."""

from __future__ import annotations

from ._values_arrays import from_list, map_under, read_npy
from ._values_types import SCALAR_TYPES, Factor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SPARSE_PARTS = ("data", "indices", "indptr")


def pristine(value: Any) -> Callable[[], Any]:
    """Return a function that makes private copies of a decoded value.

    The value itself must not change afterwards. Its structure is studied once,
    so that each copy costs only its containers and small arrays; large arrays
    are mapped anew.
    """
    if type(value) in SCALAR_TYPES:
        return lambda: value
    if isinstance(value, Factor):
        return lambda: Factor(value, value.levels, value.ordered)
    if isinstance(value, dict):
        return _refilled(value.copy, value.items())
    if isinstance(value, list):
        if SCALAR_TYPES.issuperset(map(type, value)):
            return value.copy
        return _refilled(value.copy, enumerate(value))
    if hasattr(value, "indptr"):
        return _pristine_sparse(value)
    if view := map_under(value):
        return lambda: read_npy(*view.origin)
    if value.dtype.hasobject:
        order = "F" if value.flags.fnc else "C"
        items = pristine(value.ravel(order).tolist())
        return lambda: from_list(items(), "object", value.shape, order)
    return lambda: value.copy("K")


def _refilled(shell: Callable[[], Any], members: Any) -> Callable[[], Any]:
    makers = [(key, pristine(member)) for key, member in members if type(member) not in SCALAR_TYPES]

    def make() -> Any:
        fresh = shell()
        for key, maker in makers:
            fresh[key] = maker()
        return fresh

    return make


def _pristine_sparse(matrix: Any) -> Callable[[], Any]:
    # SciPy's constructor checks the structure again, at ten times this cost.
    kind: Any = type(matrix)
    parts = [(name, getattr(matrix, name)) for name in _SPARSE_PARTS]
    attributes = _refilled(vars(matrix).copy, parts)

    def make() -> Any:
        fresh = kind.__new__(kind)
        vars(fresh).update(attributes())
        return fresh

    return make


def prefault(value: Any) -> None:
    """Take the page faults of reading a decoded value, so that no clock sees them.

    In a fork, the walk also takes those of counting references to its objects.
    """
    if isinstance(value, (dict, list)):
        members = value.values() if isinstance(value, dict) else value
        if not SCALAR_TYPES.issuperset(map(type, members)):
            for member in members:
                prefault(member)
    elif hasattr(value, "indptr"):
        prefault([getattr(value, name) for name in _SPARSE_PARTS])
    elif view := map_under(value):
        view.prefault()
