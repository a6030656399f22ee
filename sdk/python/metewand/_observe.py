"""Watches what a worker loads, or looks for and misses. The engine turns that into the result's footprint."""

from __future__ import annotations

import os
import sys
from _thread import get_ident

from ._observe_code import distrust_stale_bytecode
from ._observe_dormant import Tripwires
from ._observe_files import Files
from ._observe_libraries import Libraries
from ._observe_notes import Notes, is_ours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType
    from typing import Any

# Installers add these to every start-up. They differ between machines and decide no result.
_PLUMBING = ("_virtualenv", "_distutils_hack", "__editable__", "_editable", "editables", "__main__", "metewand")
# These modules start other interpreters without an event.
_SPAWNERS = (".popen_spawn_posix", ".popen_forkserver", ".popen_loky_posix")


class Observer:
    """Made once, before any of the user's code runs. ``root`` is the working folder.

    ``tell`` sends an observation at once, for what must be known even if the process never answers.
    """

    def __init__(self, root: str, settings: dict[str, Any], tell: Callable[[dict[str, str]], None]) -> None:
        self._notes = notes = Notes(root)
        self._files = Files(notes, settings.get("project", ""), settings.get("ignore", ()))
        self._libraries = Libraries(notes)
        self._tripwires = Tripwires(notes, settings.get("dormant") or {}, settings.get("dormant_values") or {})
        self._peekers: set[int] = set()
        self._note_start_up()
        notes.tell = tell
        distrust_stale_bytecode(self._files.loaded)
        finders: list[Any] = sys.meta_path
        finders.insert(0, _FirstFinder(notes))
        finders.append(_LastFinder(notes, self._files))
        _listen(
            {
                "open": self._files.opened,
                "os.listdir": self._files.listed,
                "os.scandir": self._files.listed,
                "sqlite3.connect": self._files.connected,
                "glob.glob/2" if sys.version_info >= (3, 10) else "glob.glob": self._files.globbed,
                "pathlib.Path.glob": lambda arguments: self._files.matched(*arguments),
                "pathlib.Path.rglob": lambda arguments: self._files.matched(arguments[0], f"**/{arguments[1]}"),
                "import": self._imported,
                "sys._getframe": self._peeking,
                "pickle.find_class": self._unpickling,
                "ctypes.dlopen": lambda arguments: self._libraries.opened(arguments[0]),
                "os.fork": self._forking,
                **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"), self._starting),
            }
        )

    def compile(self, relative: str, source: bytes, filename: str) -> CodeType:
        """Compile a file of the project, with a tripwire on each definition that the key leaves out."""
        return self._tripwires.compile(relative, source, filename)

    def failed(self, error: BaseException) -> None:
        """Learn from an exception, before its traceback is trimmed, whether left-out code had a part in it."""
        self._tripwires.failed(error)
        if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
            self._files.missed(error.name, None, always=True)

    def pending(self) -> bool:
        """Say, cheaply, whether ``report`` may have something."""
        return self._notes.pending() or self._libraries.due()

    def report(self) -> list[dict[str, str]]:
        """Return what is new since the last report of this process or of the template that it came from."""
        self._libraries.scan()
        return self._files.tracked(self._notes.take())

    def _note_start_up(self) -> None:
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
            if isinstance(file, str) and not name.startswith(_PLUMBING) and self._files.loaded(file):
                self._notes.add("import", name.partition(".")[0])
        self._notes.add("import", "sitecustomize")
        self._notes.add("import", "usercustomize")

    def _imported(self, arguments: tuple[Any, ...]) -> None:
        if extension := arguments[1]:
            self._files.loaded(os.fspath(extension))
            self._libraries.opened(extension)

    def _peeking(self, _: tuple[Any, ...]) -> None:
        """Formula and query languages look for names in their callers' frames."""
        if self._tripwires.revealed or get_ident() in self._peekers:
            return
        self._peekers.add(get_ident())  # Asking who asks raises this event again.
        try:
            if self._files.library_peeks():
                self._tripwires.reveal()
        finally:
            self._peekers.discard(get_ident())

    def _unpickling(self, arguments: tuple[Any, ...]) -> None:
        self._tripwires.wanted(arguments[1].partition(".")[0])

    def _forking(self, _: tuple[Any, ...]) -> None:
        if not is_ours(sys._getframe(2)):
            self._notes.share_with_children()

    def _starting(self, arguments: tuple[Any, ...]) -> None:
        if "python" in repr(arguments[:2]):
            self._notes.add("child")
            self._tripwires.bypassed()


def _listen(handlers: dict[str, Callable[[tuple[Any, ...]], None]]) -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        # This runs for every audited call, id() among them, so all others must leave at once.
        if event in handlers:
            handlers[event](arguments)

    sys.addaudithook(hook)


class _FirstFinder:
    """Notes every top-level name that is looked for, found or not."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> None:
        if path is None:
            self._notes.add("import", name)
        elif name.endswith(_SPAWNERS):
            self._notes.add("child")


class _LastFinder:
    """Notes where a module would have to appear for an import that found nothing to succeed."""

    def __init__(self, notes: Notes, files: Files) -> None:
        self._notes = notes
        self._files = files

    def find_distributions(self, context: Any = None) -> tuple[()]:
        """Hear from ``importlib.metadata`` of a name that no other finder has."""
        if name := getattr(context, "name", None):
            self._notes.add("distribution", name)
        return ()

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> None:
        self._files.missed(name, path)
