"""The script through which the engine asks an interpreter about itself and has it parse sources.

It reads one JSON request from each line of standard input, and answers each on a line
that starts with a mark, since start-up code may print too. It runs none of the project's code.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MARK = "metewand-answer:"
_PACKAGE = os.path.dirname(os.path.abspath(__file__))
_UNCHECKED_HASH = (1).to_bytes(4, "little") + bytes(8)


def _describe(start_up: list[str]) -> dict[str, Any]:
    import site
    from importlib import machinery

    user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return {
        "executable": sys.executable,
        "implementation": sys.implementation.name,
        "version": list(sys.version_info[:3]),
        "build": [sys.version, getattr(sys, "abiflags", ""), os.uname().machine],
        "options": _options(),
        "cache_tag": sys.implementation.cache_tag,
        "prefixes": [sys.prefix, sys.base_prefix],
        "standard": os.path.dirname(os.__file__),
        "built_in": sys.builtin_module_names,
        "path": sys.path,
        "sites": [*user_site, *site.getsitepackages()],
        "suffixes": [*machinery.EXTENSION_SUFFIXES, *machinery.SOURCE_SUFFIXES, *machinery.BYTECODE_SUFFIXES],
        "hooked": bool(_hooks()) or any(entry and not os.path.isabs(entry) for entry in sys.path),
        "start_up": start_up,
        "environ": dict(os.environ),
    }


def _options() -> list[str]:
    """Return the options that a wrapper script gave the interpreter."""
    flags = sys.flags
    given = {"-s": flags.no_user_site, "-S": flags.no_site, "-E": flags.ignore_environment}
    return [option for option, is_set in given.items() if is_set] + ["-O"] * flags.optimize


def _hooks() -> list[Any]:
    """Return the finders that start-up code added, as editable installs do."""
    plain = ("_frozen_importlib", "_distutils_hack", "_virtualenv")
    return [finder for finder in sys.meta_path if not finder.__module__.startswith(plain)]


def _locate(name: str) -> dict[str, Any]:
    """Return where a hook puts a top-level module, and whether it is asked before the import path is."""
    from importlib.machinery import PathFinder

    order: list[Any] = sys.meta_path
    placeholders = [entry for entry in sys.path if not os.path.isabs(entry)]
    for finder in [*_hooks(), None]:
        try:
            spec = finder.find_spec(name, None) if finder else PathFinder.find_spec(name, placeholders)
        except Exception:
            continue  # The worker's own import fails too, and says why.
        if spec:
            return {
                "file": spec.origin if spec.origin and os.path.isfile(spec.origin) else "",
                "folders": [folder for folder in spec.submodule_search_locations or () if os.path.isdir(folder)],
                "first": finder is not None and order.index(finder) < order.index(PathFinder),
            }
    return {}


def _compile(name: str) -> str:
    """Return the .pyc of one of the SDK's files."""
    import marshal
    from binascii import b2a_base64
    from importlib.util import MAGIC_NUMBER

    with open(os.path.join(_PACKAGE, name), "rb") as file:
        code = compile(file.read(), name, "exec", dont_inherit=True, optimize=0)
    return b2a_base64(MAGIC_NUMBER + _UNCHECKED_HASH + marshal.dumps(code), newline=False).decode()


def _analyzer() -> Callable[[str], Any]:
    """Load the analysis without the package, whose start it does not need."""
    from binascii import a2b_base64
    from importlib.machinery import ModuleSpec

    for name in ("_analyze_tree", "_analyze_references", "_analyze"):
        module = type(sys)(f"_metewand.{name}")
        module.__spec__, sys.modules[module.__name__] = ModuleSpec(module.__name__, None), module
        with open(os.path.join(_PACKAGE, f"{name}.py"), "rb") as file:
            exec(compile(file.read(), file.name, "exec"), vars(module))
    return lambda source: module.analyze(a2b_base64(source))


def _serve() -> None:
    start_up = [file for module in list(sys.modules.values()) if (file := getattr(module, "__file__", None))]
    import json

    handlers: dict[str, Callable[[Any], Any]] = {
        "describe": lambda _: _describe([file for file in start_up if not file.startswith(_PACKAGE)]),
        "locate": _locate,
        "compile": _compile,
    }
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request["ask"] == "analyze" and "analyze" not in handlers:
            handlers["analyze"] = _analyzer()
        answers = [handlers[request["ask"]](subject) for subject in request["about"]]
        print(f"\n{_MARK}{json.dumps(answers)}", flush=True)


if __name__ == "__main__":
    # Python puts a script's folder first, where the package's modules would shadow the standard ones.
    if os.path.realpath(sys.path[0]) == os.path.realpath(_PACKAGE):
        del sys.path[0]
    _serve()
    os._exit(0)  # The engine may be waiting, and start-up code may have left threads running.
