"""Exits with 0 if each .pyc that is named in the arguments holds what its source compiles to."""

import marshal
import sys
from importlib.util import cache_from_source, source_from_cache

_HEADER_BYTES = 16


def is_faithful(path: str) -> bool:
    """Also say so of a file that this interpreter's own loader would never run."""
    try:
        source = source_from_cache(path)
        level = [cache_from_source(source, optimization=name) for name in ("", 1, 2)].index(path)
        with open(source, "rb") as text, open(path, "rb") as bytecode:
            original, stored = text.read(), bytecode.read()
    except (ValueError, FileNotFoundError):
        return True
    found = marshal.loads(stored[_HEADER_BYTES:])
    expected = compile(original, found.co_filename, "exec", dont_inherit=True, optimize=level)
    # Code with a NaN among its constants equals no other. The old format does not tell how objects are shared.
    return bool(found == expected) or marshal.dumps(found, 2) == marshal.dumps(expected, 2)


sys.exit(not all(map(is_faithful, sys.argv[1:])))
