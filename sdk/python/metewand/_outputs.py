"""Values on their way out of a worker."""

from __future__ import annotations

import os

from ._channel import MAX_INLINE, fits
from ._values import DATA_FILE, EncodingError, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Malformed(Exception):
    """What the user's code returned is not what its role must return."""


def text_of(value: Any, folder: Callable[[], str] | None, name: str) -> str:
    """Encode a value that the user's code returned."""
    try:
        return encode(value, folder, name)
    except EncodingError as error:
        raise Malformed(str(error)) from None


def deliver(value: Any, folder: Callable[[], str], name: str) -> str:
    """Return a value as a frame's field, with a leading comma; or write it into the folder, and return nothing."""
    text = text_of(value, folder, name)
    if fits(text, MAX_INLINE):
        return ',"value":' + text
    try:
        with open(os.path.join(folder(), DATA_FILE), "xb") as file:
            file.write(text.encode())
    except FileExistsError:
        raise Malformed(
            f"{DATA_FILE} in context.output_dir is for the {name} itself; name your file otherwise"
        ) from None
    return ""


def remove_folder(folder: str) -> None:
    """Remove a folder that holds the files of one value."""
    try:
        for name in os.listdir(folder):
            os.remove(os.path.join(folder, name))
        os.rmdir(folder)
    except OSError:
        pass  # The user's code has changed it. It goes with the worker's other folders.
