"""Guards the definitions that parsing found out of reach, and which a key therefore leaves out."""

from __future__ import annotations

import _ast
import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FunctionType
    from typing import Any

    from ._observe_notes import Notes

_GUARD = "__metewand_tripwire__"


class Tripwires:
    """Tells of any use of a dormant definition.

    A plain function can be stood in for. A constant, a class or a decorated function cannot be to perfection,
    so these *values* are put back as soon as anything may be about to look for one.
    """

    def __init__(self, notes: Notes, functions: dict[str, list[str]], values: dict[str, list[str]]) -> None:
        self._notes = notes
        self._functions = functions
        self._values = values
        self._files: list[str] = []
        self._hidden: dict[int, tuple[_Tripwire, Any]] = {}
        self.revealed = False
        setattr(builtins, _GUARD, self._guard)

    def compile(self, relative: str, source: bytes, filename: str) -> CodeType:
        """Compile a file so that each dormant definition is guarded from the moment that it is made."""
        self._files.append(filename)
        functions, values = self._functions.get(relative, ()), self._values.get(relative, ())
        if self.revealed:
            self.reveal()
        program: Any = source
        if functions or values:
            program = compile(source, filename, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
            statements, program.body = program.body, []
            for node in statements:
                program.body.append(node)
                if (name := _defined(node)) in values or name in functions:
                    program.body.append(_guarding(name, name in values, node.lineno))
        code: CodeType = compile(program, filename, "exec", dont_inherit=True)
        return code

    def reveal(self) -> None:
        """Put all values back, and key the result on them."""
        self.revealed = True
        for file in self._files:
            self._notes.add("code", "values", file)
        hidden, self._hidden = self._hidden, {}
        for module in list(sys.modules.values()) if hidden else ():
            names = vars(module) if type(module) is type(sys) else {}
            if names.get("__file__") in self._files:
                names.update({name: hidden[id(value)][1] for name, value in names.items() if id(value) in hidden})

    def bypassed(self) -> None:
        """Key the result on whole files, since another interpreter may run any part of them unguarded."""
        for file in {*self._functions, *self._values, *self._files}:
            self._notes.add("code", path=file)

    def wanted(self, name: str) -> None:
        """Put the values back if one has this name."""
        if not self.revealed and any(name in names for names in self._values.values()):
            self.reveal()

    def failed(self, error: BaseException | None) -> None:
        """Key a failure on whole files where editing a dormant definition, or adding one, could mend it."""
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

    def _guard(self, defined: Any, is_value: bool) -> Any:
        if not is_value:
            return _Function(lambda: self._trip(defined, defined.__code__.co_filename))
        if self.revealed:
            return defined
        tripwire = _Value(lambda: self._trip(defined))
        self._hidden[id(tripwire)] = tripwire, defined
        return tripwire

    def _trip(self, defined: Any, file: str = "") -> Any:
        if file:
            self._notes.add("code", path=file)
        if not self.revealed:
            self.reveal()
        return defined


def _defined(node: Any) -> str:
    if isinstance(node, _ast.Assign):
        return getattr(node.targets[0], "id", "")
    if isinstance(node, _ast.AnnAssign):
        return getattr(node.target, "id", "")
    return getattr(node, "name", "")


def _guarding(name: str, is_value: bool, line: int) -> _ast.Assign:
    """Return the statement ``name = guard(name, is_value)``."""
    at: Any = {"lineno": line, "col_offset": 0, "end_lineno": line, "end_col_offset": 0}
    arguments: list[_ast.expr] = [_ast.Name(name, _ast.Load(), **at), _ast.Constant(is_value, **at)]
    call = _ast.Call(_ast.Name(_GUARD, _ast.Load(), **at), arguments, [], **at)
    return _ast.Assign([_ast.Name(name, _ast.Store(), **at)], call, **at)


class _Tripwire:
    """Stands in for something, and tells of a call or a look at any attribute."""

    __slots__ = ("_trip", "__weakref__")

    def __init__(self, trip: Callable[[], Any]) -> None:
        object.__setattr__(self, "_trip", trip)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return _trip(self)(*arguments, **options)

    def __getattribute__(self, name: str) -> Any:
        defined = _trip(self)
        if name in ("__reduce__", "__reduce_ex__") and callable(defined):
            return lambda *_: defined.__qualname__  # pickled by name, as a function is
        return getattr(defined, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_trip(self), name, value)

    def __repr__(self) -> str:
        return repr(_trip(self))


class _Function(_Tripwire):
    __slots__ = ()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        function: FunctionType = _trip(self)
        return function.__get__(instance, owner)


class _Value(_Tripwire):
    """Also tells of operators and conversions, which Python looks up on the class."""

    __slots__ = ()

    def __fspath__(self) -> Any:
        return _trip(self)


def _forward(name: str, swapped: bool = False) -> Callable[..., Any]:
    def method(self: _Value, *others: Any) -> Any:
        import operator

        operands = (*others, _trip(self)) if swapped else (_trip(self), *others)
        return (getattr(builtins, name, None) or getattr(operator, f"__{name}__"))(*operands)

    return method


for _name in "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor".split():
    setattr(_Value, f"__{_name}__", _forward(_name))
    setattr(_Value, f"__r{_name}__", _forward(_name, swapped=True))
for _name in (
    "lt le eq ne gt ge neg pos abs invert round index bool int float complex str format hash "
    "len iter reversed contains getitem setitem delitem dir"
).split():
    setattr(_Value, f"__{_name}__", _forward(_name))
for _name in ("instance", "subclass"):
    setattr(_Value, f"__{_name}check__", _forward(f"is{_name}", swapped=True))


def _trip(tripwire: _Tripwire) -> Any:
    return object.__getattribute__(tripwire, "_trip")()
