"""Values on their way into a worker: loaded once, and copied for each call."""

from __future__ import annotations

from ._values import load, prefault, pristine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Input:
    """The value in the folder that was last asked for.

    Only one is kept, since any other would count towards a method's peak memory.
    """

    def __init__(self) -> None:
        self._folder: str | None = None
        self._value: Any = None
        self._copy: Callable[[], Any] | None = None

    def hold(self, folder: str | None) -> None:
        """Load a folder's value, unless it is the one in hand."""
        if folder != self._folder:
            self._folder = self._value = self._copy = None
            self._value = load(folder) if folder else None
            self._folder = folder

    def take(self, folder: str | None, timed: bool) -> Any:
        """Return the value itself, which spares a fork any copying. The next call loads it again."""
        self.hold(folder)
        value, self._folder, self._value, self._copy = self._value, None, None, None
        if timed:
            prefault(value)
        return value

    def copy(self, folder: str | None, timed: bool) -> Any:
        """Return a private copy of the value."""
        self.hold(folder)
        if not folder:
            return None
        if not self._copy:
            self._copy = pristine(self._value)
        value = self._copy()
        if timed:
            prefault(value)
        return value
