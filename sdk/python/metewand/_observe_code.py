"""Makes sure that the code which runs is the code that a result is keyed on."""

from __future__ import annotations

import _ast
import builtins
import os
from importlib.machinery import SourceFileLoader
from os import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FunctionType
    from typing import Any

    from ._observe_notes import Notes

_DECORATOR = "__metewand_tripwire__"
_SECOND = 10**9
# How far apart an installer or an image's layer may write a source and its bytecode.
_UNPACKING = 600 * _SECOND


class Tripwires:
    """Guards the functions that parsing found out of reach, and which a key therefore leaves out."""

    def __init__(self, notes: Notes, dormant: dict[str, list[str]]) -> None:
        self._notes = notes
        self._dormant = dormant
        setattr(builtins, _DECORATOR, self._guard)

    def compile(self, relative: str, source: bytes, filename: str) -> CodeType:
        """Compile a file so that each dormant function is guarded from the moment that it is defined."""
        names = self._dormant.get(relative)
        program: Any = source
        if names:
            program = compile(source, filename, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
            for node in program.body:
                if isinstance(node, (_ast.FunctionDef, _ast.AsyncFunctionDef)) and node.name in names:
                    line = node.lineno
                    decorator = _ast.Name(_DECORATOR, _ast.Load(), lineno=line, col_offset=0)
                    decorator.end_lineno, decorator.end_col_offset = line, 0
                    node.decorator_list.append(decorator)
        code: CodeType = compile(program, filename, "exec", dont_inherit=True)
        return code

    def failed(self, error: BaseException | None) -> None:
        """Key a failure on whole files where editing a dormant function, or adding one, could mend it."""
        seen = set()
        while error and id(error) not in seen:
            seen.add(id(error))
            codes = []
            entry = error.__traceback__
            while entry:
                codes.append(entry.tb_frame.f_code)
                entry = entry.tb_next
            # A name that a library evaluated from a string may be a function yet to be written.
            evaluated = isinstance(error, NameError) and codes and codes[-1].co_filename.startswith("<")
            for code in codes:
                if code.co_filename.startswith(self._notes.root) and (evaluated or code.co_name == "<module>"):
                    self._notes.add("code", path=code.co_filename)
            error = error.__cause__ or error.__context__

    def _guard(self, function: FunctionType) -> _Tripwire:
        def trip() -> FunctionType:
            self._notes.add("code", path=function.__code__.co_filename)
            return function

        return _Tripwire(trip)


class _Tripwire:
    """Stands in for a function, and tells of any use of it: a call, or a look at any attribute."""

    __slots__ = ("_trip", "__weakref__")

    def __init__(self, trip: Callable[[], FunctionType]) -> None:
        object.__setattr__(self, "_trip", trip)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return _trip(self)(*arguments, **options)

    def __getattribute__(self, name: str) -> Any:
        function = _trip(self)
        if name in ("__reduce__", "__reduce_ex__"):
            return lambda *_: function.__qualname__  # pickled by name, as a function is
        return getattr(function, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_trip(self), name, value)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return _trip(self).__get__(instance, owner)

    def __repr__(self) -> str:
        return repr(_trip(self))


def _trip(tripwire: _Tripwire) -> FunctionType:
    function: FunctionType = object.__getattribute__(tripwire, "_trip")()
    return function


def distrust_stale_bytecode(loaded: Callable[[str], bool]) -> None:
    """Make Python compile a package's file again if it changed after its .pyc was written.

    Python compares only the size and whole seconds, and so misses a quick edit. ``loaded``
    is told of each source whose bytecode is asked for, and says whether it is tracked.
    """
    read = SourceFileLoader.get_data

    def get_data(self: SourceFileLoader, path: str) -> bytes:
        if path.endswith(".pyc") and path != self.path and loaded(self.path) and _is_stale(self.path, path):
            raise OSError(f"{os.path.basename(path)} is older than its source")
        return read(self, path)

    loader: Any = SourceFileLoader
    loader.get_data = get_data


def _is_stale(source_path: str, bytecode_path: str) -> bool:
    source, bytecode = stat(source_path), stat(bytecode_path)
    unpacked = bytecode.st_ctime_ns - bytecode.st_mtime_ns > 2 * _SECOND
    edited_in_place = source.st_ctime_ns - source.st_mtime_ns < 2 * _SECOND
    slack = _UNPACKING if unpacked and not edited_in_place else 0
    return source.st_ctime_ns >= bytecode.st_ctime_ns + slack
