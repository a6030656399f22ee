"""Sees the files that a worker reads, and picks those of the project and of packages."""

from __future__ import annotations

import os
import sys

from ._observe_notes import SDK, Notes, is_ours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import FrameType
    from typing import Any

    from ._observe_notes import Note

# These read source files only to quote them in a message.
_QUOTERS = ("traceback", "warnings", "_py_warnings", "logging")
_KERNEL = ("/proc/", "/sys/", "/dev/")


class Files:
    """The handlers of file events. They run on the clock, so they leave what they can to ``tracked``."""

    def __init__(self, notes: Notes, project: str, ignore: Iterable[str]) -> None:
        self._notes = notes
        self._root = notes.root
        self._standard = os.path.join(os.path.dirname(os.__file__), "")
        self._ignored = (SDK, *_KERNEL, *(os.path.join(folder, "") for folder in ignore))
        self._first_path = {folder for folder in sys.path if folder}
        self._project = project
        self._module_folders: set[str] = set()
        self._written: set[str] = set()
        self._access = os.access
        for name in ("stat", "lstat", "access"):
            self._watch_probe(name)

    def loaded(self, path: str) -> bool:
        """Note a module's file, and say whether it is one that is tracked."""
        if path.startswith((SDK, self._root)) or self._is_standard(path):
            return False
        path = os.path.abspath(path)
        self._module_folders.add(os.path.dirname(path))
        self._notes.add("file", path=path)
        return True

    def missed(self, name: str, folders: Iterable[str] | None, always: bool = False) -> None:
        """Note where an import looked in vain: in a package's folders, or else on the import path."""
        if folders is None:
            # A library that can do without a module does not mean the project's file of that name.
            if not (always or self._is_project(self._beyond_standard(_caller(2)))):
                return
            folders = [folder for folder in sys.path if folder not in self._first_path]  # The engine knows the rest.
        for folder in folders:
            if path := _absolute(folder):
                self._notes.add("module", path=os.path.join(path, name.rpartition(".")[2]))

    def opened(self, arguments: tuple[Any, ...]) -> None:
        """Handle the event ``open``."""
        name, mode, flags = arguments
        path = _absolute(name)
        if not path or "/__pycache__/" in path or path in self._written:
            return
        if flags & (os.O_CREAT | os.O_TRUNC | os.O_WRONLY):
            self._written.add(path)
            if not path.startswith(self._ignored) and path.startswith(tuple(self._module_folders)):
                self._notes.add("written", path=path)
        elif path.startswith(self._root):
            caller = _caller(3)
            # Only os.open has no mode. The event does not say whether it was relative to a descriptor.
            if caller and (mode is not None or self._is_project(caller)):
                self._opened_inside(path, caller)
        elif not path.startswith(self._ignored) and not self._is_standard(path):
            if not (path.endswith(".py") and _is_quoting(_caller(3))):
                self._notes.add("file", path=path)

    def connected(self, arguments: tuple[Any, ...]) -> None:
        """Handle the event ``sqlite3.connect``: SQLite opens its files itself."""
        path = _absolute(arguments[0])
        if path.startswith(self._root):
            if not self._access(path, os.F_OK):
                self._notes.add("absent", path=path)
        elif path and not path.startswith(self._ignored):
            self._notes.add("file", path=path)

    def listed(self, arguments: tuple[Any, ...]) -> None:
        """Handle the events that list a folder."""
        path, caller = _absolute(arguments[0]), _caller(3)
        if not path or not caller or caller.f_code.co_name == "_fill_cache":
            return  # The import system's own listings show in what it finds and misses.
        if path.startswith(self._root):
            if not self._access(path, os.F_OK):
                self._notes.add("absent", "folder", path)
            elif not _is_matching(caller) and self._is_project(self._beyond_standard(caller)):
                self._notes.add("absent", "entries", path)
        elif not (path + os.sep).startswith((self._root, *self._ignored)) and not self._is_standard(path + os.sep):
            self._notes.add("folder", path=path)

    def globbed(self, arguments: tuple[Any, ...]) -> None:
        """Handle the events of ``glob.glob``."""
        pattern, recursive, folder, descriptor = (*arguments, None, None)[:4]
        if descriptor is None and isinstance(pattern, (str, os.PathLike)):
            self.matched(folder or ".", pattern if recursive else str(pattern).replace("**", "*"))

    def matched(self, folder: object, pattern: object) -> None:
        """Note a pattern that would match more in the project than in the working folder, if it has such files."""
        path = _absolute(os.path.join(_absolute(folder), str(pattern)))
        if path.startswith(self._root) and self._is_project(self._beyond_standard(_caller(1))):
            from fnmatch import fnmatchcase

            if not any(fnmatchcase(own, path) for own in tuple(self._written)):
                self._notes.add("absent", "pattern", path)

    def library_peeks(self) -> bool:
        """Say whether the frame that is being asked for goes to a library that the project's code has called."""
        frame = _caller(4)
        if frame and frame.f_globals.get("__name__") == "inspect":
            frame = self._beyond_standard(frame)
        if not frame or is_ours(frame) or self._beyond_standard(frame) is not frame:
            return False
        while frame and not self._is_project(frame):
            if frame.f_code.co_name == "<module>" and not frame.f_code.co_filename.startswith("<"):
                return False  # It is only being imported.
            frame = frame.f_back
        return frame is not None

    def tracked(self, notes: list[Note]) -> list[dict[str, str]]:
        """Make observations of notes, less those of files that belong neither to the project nor to a package."""
        folders = {self._project, *self._first_path, *self._module_folders} - {""}
        prefixes = tuple(os.path.join(folder, "") for folder in folders)
        observations = []
        for kind, name, path in notes:
            if kind in ("file", "folder") and not path.endswith((".py", ".so")):
                if not (path + os.sep).startswith(prefixes):
                    path = os.path.realpath(path)
                if not (path + os.sep).startswith(prefixes) or path.startswith(self._ignored):
                    continue
            if _is_text(name + path):
                observations.append({"kind": kind, "name": name, "path": path})
        return observations

    def _opened_inside(self, path: str, caller: FrameType) -> None:
        if _is_quoting(caller):
            return
        if not self._access(path, os.F_OK):
            self._notes.add("absent", path=path)
        elif path.endswith(".py"):
            while caller.f_code.co_name == "get_data" and caller.f_back:
                caller = caller.f_back
            if not is_ours(caller):
                # A loader other than ours sets no tripwires. Anything else sees the comments too.
                self._notes.add("code" if caller.f_code.co_name == "get_code" else "text", path=path)

    def _watch_probe(self, name: str) -> None:
        """Wrap a function that tests for a file, since no event tells of those."""
        original: Callable[..., Any] = getattr(os, name)

        def probe(path: Any, *arguments: Any, **options: Any) -> Any:
            try:
                found = original(path, *arguments, **options)
            except FileNotFoundError:
                if options.get("dir_fd") is None:
                    self._probed(path)
                raise
            if found is False:
                self._probed(path)
            return found

        probe.__name__ = probe.__qualname__ = name
        probe.__module__, probe.__doc__ = "os", original.__doc__
        for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if original in supported:
                supported.add(probe)
        # Before 3.11, pathlib stores these functions in a class.
        setattr(os, name, _Unbound(probe) if sys.version_info < (3, 11) else probe)

    def _probed(self, name: object) -> None:
        path, caller = _absolute(name), self._beyond_standard(_caller(3))
        # Libraries look for optional settings in the working folder, and NumPy for what it was asked to read.
        if caller and path.startswith(self._root) and path not in self._written:
            if self._is_project(caller) or caller.f_globals.get("__name__") == "numpy.lib._datasource":
                self._notes.add("absent", path=path)

    def _is_project(self, frame: FrameType | None) -> bool:
        return frame is not None and frame.f_code.co_filename.startswith(self._root)

    def _beyond_standard(self, frame: FrameType | None) -> FrameType | None:
        """Return the frame on whose behalf the standard library, or this observer, works."""
        while frame:
            file = frame.f_code.co_filename
            if not (file.startswith(("<", SDK + "_observe")) or self._is_standard(file)):
                break
            frame = frame.f_back
        return frame

    def _is_standard(self, path: str) -> bool:
        return path.startswith(self._standard) and not path.startswith(
            ("site-packages", "dist-packages"), len(self._standard)
        )


class _Unbound:
    """A function that, like a built-in one, does not become a method when a class holds it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.__name__ = function.__name__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._function(*arguments, **options)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._function

    def __hash__(self) -> int:
        return hash(self._function)


def _absolute(name: object) -> str:
    """Return a path in its normal form, or "" for a descriptor and for what the call itself will refuse."""
    if not isinstance(name, (str, bytes, os.PathLike)):
        return ""
    try:
        path = os.path.abspath(os.fsdecode(name))
    except (OSError, TypeError, ValueError):
        return ""
    return "" if "\0" in path else path


def _caller(depth: int) -> FrameType | None:
    try:
        frame: FrameType | None = sys._getframe(depth)
    except ValueError:
        return None  # A thread of a C library has no Python caller.
    while frame and frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return frame


def _is_matching(frame: FrameType) -> bool:
    """Say whether a folder is being listed for a pattern or for a distribution, which are noted themselves."""
    module = frame.f_globals.get("__name__", "")
    return frame.f_code.co_name != "iterdir" and (
        module == "glob" or module.startswith(("pathlib", "importlib.metadata"))
    )


def _is_quoting(frame: FrameType | None) -> bool:
    while frame and frame.f_globals.get("__name__") in ("linecache", "tokenize"):
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") in _QUOTERS


def _is_text(name: str) -> bool:
    """Say whether JSON can carry a name, which it cannot if the bytes were not UTF-8."""
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)
