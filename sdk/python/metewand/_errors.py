"""Turns an exception into an error frame that shows the user's code and not ours."""

from __future__ import annotations

import errno
import os
import sys

from ._outputs import Malformed
from ._project import MissingCallback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import TracebackType

_SDK = os.path.dirname(os.path.abspath(__file__)) + os.sep
# In characters. JSON may spend six bytes on each, and the frame must hold both.
_MAX_MESSAGE = 4 << 10
_MAX_TRACEBACK = 64 << 10


class Unsupported(Exception):
    """A request that this worker cannot serve."""


def describe(error: BaseException, root: str, project: str) -> dict[str, str]:
    """Return an error frame. ``root`` is the working folder, and ``project`` the folder that it was copied from."""
    for link in _chain(error):
        link.__traceback__ = _without_our_frames(link.__traceback__)
    frame = {"type": "error", "code": _code(error)}
    ours = isinstance(error, (Malformed, MissingCallback, Unsupported))
    message = str(error) if ours else _message(error)
    frame["message"] = _shortened(message.replace(root + os.sep, ""), _MAX_MESSAGE)
    if error.__traceback__ or isinstance(error, SyntaxError):
        text = _traceback(error, root).replace(root + os.sep, os.path.join(project, ""))
        frame["traceback"] = _shortened(text, _MAX_TRACEBACK)
    return frame


def _code(error: BaseException) -> str:
    if isinstance(error, Malformed):
        return "malformed"
    if isinstance(error, Unsupported):
        return "unsupported"
    return "no_space" if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT) else ""


def _chain(error: BaseException) -> Iterator[BaseException]:
    pending, seen = [error], set()
    while pending:
        link = pending.pop()
        if id(link) not in seen:
            seen.add(id(link))
            yield link
            pending.extend(filter(None, (link.__cause__, link.__context__)))


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept = []
    while traceback:
        file = traceback.tb_frame.f_code.co_filename
        is_import = file.startswith("<frozen importlib") or traceback.tb_frame.f_globals.get("__name__") == "importlib"
        if not file.startswith(_SDK) and not is_import:
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        entry.tb_next, traceback = traceback, entry
    return traceback


def _message(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"the code called sys.exit({error.code!r}) instead of returning"
    name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    if isinstance(error, SyntaxError) and error.filename:
        return f"{name}: {error.msg} ({error.filename}, line {error.lineno})"
    try:
        text = str(error)
    except Exception:  # Its own __str__ is broken.
        text = ""
    return f"{name}: {text}" if text else name


def _traceback(error: BaseException, root: str) -> str:
    # Importing traceback is slow, so it waits for a failure, when a user's token.py could stand in its way.
    path = sys.path[:]
    sys.path[:] = [folder for folder in path if not (folder + os.sep).startswith(root + os.sep)]
    try:
        from traceback import format_exception

        return "".join(format_exception(type(error), error, error.__traceback__))
    except Exception:
        return "".join(_bare_frames(error.__traceback__)) + _message(error) + "\n"
    finally:
        sys.path[:] = path


def _bare_frames(traceback: TracebackType | None) -> Iterator[str]:
    while traceback:
        code = traceback.tb_frame.f_code
        yield f'  File "{code.co_filename}", line {traceback.tb_lineno}, in {code.co_name}\n'
        traceback = traceback.tb_next


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"
