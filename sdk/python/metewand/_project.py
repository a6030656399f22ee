"""Imports the user's code from the worker's private copy of it."""

from __future__ import annotations

import _ast
import os
import sys
from functools import partial
from importlib import import_module, machinery

from ._syntax import imports_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, ModuleType
    from typing import Any

    Compiler = Callable[[str, bytes, str], CodeType]

# Where a name is taken, the project's files are imported beneath this package.
_PRIVATE = "_metewand_project"


class MissingCallback(Exception):
    """The manifest names something that its file does not provide."""


class Project:
    """The working folder, first on the import path.

    ``a/b/m.py`` is the module ``a.b.m``, and its folder is on the path too, so
    that it may import its neighbours as a script would or as a package's module would.
    """

    def __init__(self, root: str, entries: Iterable[str], compiler: Compiler) -> None:
        self.root = root
        self._compiler = compiler
        self._module_names: list[str] = []
        self._trees = {entry: self._parse(entry) for entry in entries}
        self._hidden = {os.path.join(root, path) for entry in self._trees for path in self._shadows(entry)}
        self._folders = list(dict.fromkeys([root, *(os.path.dirname(os.path.join(root, e)) for e in self._trees)]))
        sys.path_hooks.insert(0, self._finder)
        sys.path[:0] = self._folders

    def callback(self, file: str, symbol: str) -> Callable[..., Any]:
        """Import a file, and return one of its functions."""
        found: Any = self._import(file)
        for name in symbol.split("."):
            if not hasattr(found, name):
                raise MissingCallback(f"{file} defines no {symbol!r}{_suggestion(name, found)}")
            found = getattr(found, name)
        if not callable(found):
            raise MissingCallback(f"{symbol!r} in {file} is of type {type(found).__name__}, not a function")
        callback: Callable[..., Any] = found
        return callback

    def tree(self, entry: str) -> Any:
        """Return an entry file's syntax tree."""
        return self._trees[entry]

    def global_values(self) -> list[Any]:
        """List the values of the global variables in all the project's loaded modules."""
        modules = filter(None, map(sys.modules.get, self._module_names))
        return [value for module in modules for value in getattr(module, "__dict__", {}).values()]

    def holds(self, path: str) -> bool:
        """Say whether an absolute path is in the project."""
        return (path + os.sep).startswith(self.root + os.sep)

    def provides(self, name: str) -> bool:
        """Say whether a top-level name may be imported from the project."""
        return machinery.PathFinder.find_spec(name, self._folders) is not None

    def _parse(self, entry: str) -> Any:
        path = os.path.join(self.root, entry)
        with open(path, "rb") as file:
            return compile(file.read(), path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)

    def _shadows(self, entry: str) -> list[str]:
        """List the paths, less any suffix, at which an entry file would displace a module that is meant instead.

        People name a method's file for what it is: random.py, or sklearn.py that imports sklearn.
        """
        stem = os.path.splitext(entry)[0]
        name, top = os.path.basename(stem), stem.split("/")[0]
        shadows = [top] if _is_standard(top) else []
        if _is_standard(name) or (name not in stem.split("/")[:-1] and name in imports_of(self._trees[entry])):
            shadows.append(stem)
        return shadows

    def _import(self, file: str) -> ModuleType:
        stem, suffix = os.path.splitext(file)
        parts = stem.split("/")
        if len(parts) > 1 and parts[-1] == "__init__":
            parts.pop()
        if suffix != ".py" or "." in stem or os.path.isfile(os.path.join(self.root, stem, "__init__.py")):
            return self._import_unnamed(file)
        if not self._is_importable(parts[0]):
            parts.insert(0, self._private_package())
        return import_module(".".join(parts))

    def _is_importable(self, top: str) -> bool:
        path = os.path.join(self.root, top)
        if path in self._hidden:
            return False
        if loaded := sys.modules.get(top):
            return self.holds(getattr(loaded, "__file__", None) or next(iter(getattr(loaded, "__path__", ())), ""))
        # A folder without __init__.py loses to any module of its name, wherever that is.
        spec = machinery.PathFinder.find_spec(top)
        return spec is not None and (not spec.origin or spec.origin.startswith((path + ".", path + os.sep)))

    def _private_package(self) -> str:
        if _PRIVATE not in sys.modules:
            package = type(sys)(_PRIVATE)
            package.__path__ = [self.root]
            sys.modules[_PRIVATE] = package
        return _PRIVATE

    def _import_unnamed(self, file: str) -> ModuleType:
        """Run a file that no import statement could name."""
        name = f"{self._private_package()}.{file.replace('/', '__').replace('.', '_')}"
        if name not in sys.modules:
            module = sys.modules[name] = type(sys)(name)
            module.__file__ = os.path.join(self.root, file)
            module.__loader__ = loader = _Loader(name, module.__file__, self)
            loader.exec_module(module)
        return sys.modules[name]

    def _finder(self, folder: str) -> _Finder:
        if not (self.holds(os.path.abspath(folder)) and os.path.isdir(folder)):
            raise ImportError("not a folder of the project", path=folder)
        return _Finder(folder, self)

    def _compile(self, name: str, path: str, source: bytes) -> CodeType:
        self._module_names.append(name)
        return self._compiler(os.path.relpath(path, self.root), source, path)


class _Finder(machinery.FileFinder):
    def __init__(self, folder: str, project: Project) -> None:
        source: Any = partial(_Loader, project=project)
        extension = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES)
        super().__init__(folder, extension, (source, machinery.SOURCE_SUFFIXES))
        self._project = project

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> machinery.ModuleSpec | None:
        if "." in fullname:
            return super().find_spec(fullname, target)
        stem = os.path.join(self.path, fullname)
        if stem in self._project._hidden:
            return None
        spec = super().find_spec(fullname, target)
        entry = os.path.relpath(spec.origin, self._project.root) if spec and spec.origin == stem + ".py" else ""
        if spec and os.sep in entry and entry in self._project._trees and "." not in entry[:-3]:
            spec.loader = _Alias(fullname, stem + ".py", self._project)
        return spec


class _Loader(machinery.SourceFileLoader):
    """Compiles from source every time: a .pyc is checked only by size and date, and would hold no tripwires."""

    def __init__(self, name: str, path: str, project: Project) -> None:
        super().__init__(name, path)
        self._project = project

    def get_code(self, fullname: str | None) -> CodeType:
        return self._project._compile(self.name, self.path, self.get_data(self.path))


class _Alias(_Loader):
    """Makes ``import m`` give the entry file ``a/m.py`` as it was loaded, and not a second copy."""

    def exec_module(self, module: ModuleType) -> None:
        del sys.modules[self.name]
        sys.modules[self.name] = self._project._import(os.path.relpath(self.path, self._project.root))


def _is_standard(name: str) -> bool:
    library = os.path.dirname(os.__file__)
    folders = [library, os.path.join(library, "lib-dynload")]
    return name in sys.builtin_module_names or machinery.PathFinder.find_spec(name, folders) is not None


def _suggestion(name: str, holder: object) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, dir(holder), 1)
    return f"; did you mean {close[0]!r}?" if close else ""
