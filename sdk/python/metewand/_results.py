"""A build's results, for analysis."""

from __future__ import annotations

import os

from ._json import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ROW_VERSION = 1
_NON_FINITE = ("NaN", "Infinity", "-Infinity")
_METRICS = ("metrics.", "provisional_metrics.")
# Columns that stay numeric even where nothing was measured.
_FIGURES = ("_ns", "_bytes", "other_load", "point", "trace_index")
# Columns that even an empty table has, so that filtering it works.
_CORE = ("experiment", "dataset", "problem", "implementation", "status", "verdict", "wall_time_ns")


def load_results(
    folder: str | os.PathLike[str] = ".", *, history: bool = False, program: str | os.PathLike[str] = "metewand"
) -> Any:
    """Return the rows of ``metewand export`` as a pandas DataFrame, with columns such as ``metrics.gap``.

    ``folder`` is a project, its evidence (``metewand-out``), or a file that was
    exported as JSON Lines. ``history`` adds what edits have superseded.
    ``program`` is the metewand command, which a file does not need.
    """
    try:
        pandas = __import__("pandas")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("load_results needs pandas: pip install pandas", name="pandas") from error
    path = os.path.abspath(os.path.expanduser(folder))
    if not os.path.exists(path):
        raise FileNotFoundError(f"{path} does not exist; give a project's folder, or its metewand-out")
    rows = _read(path) if os.path.isfile(path) else _export(path, history, os.fspath(program))
    frame = pandas.DataFrame(rows, columns=_columns(rows))
    for name in frame.columns:
        if name.startswith(_METRICS):
            frame[name] = pandas.Series(_with_non_finite([row.get(name) for row in rows]))
        elif name.endswith(_FIGURES) and "." not in name:
            frame[name] = pandas.to_numeric(frame[name])
        elif name == "started_at":  # One at a time, as the number of decimals varies.
            frame[name] = pandas.to_datetime([pandas.Timestamp(row[name]) for row in rows], utc=True)
    return frame


def _export(folder: str, history: bool, program: str) -> list[dict[str, Any]]:
    import subprocess
    import tempfile

    is_project = os.path.exists(os.path.join(folder, "metewand.yaml"))
    with tempfile.TemporaryDirectory() as scratch:
        file = os.path.join(scratch, "rows.jsonl")
        command = [program, "-C" if is_project else "--output-dir", folder, "export", "--format=jsonl"]
        command += ["--destination", file, *(["--history"] if history else [])]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        except FileNotFoundError:
            raise FileNotFoundError(f"{program} was not found; put it on PATH, or give its path as program=") from None
        if done.returncode:
            raise RuntimeError(
                f"metewand export failed: {(done.stderr or done.stdout).decode(errors='replace').strip()}"
            )
        return _read(file)


def _read(file: str) -> list[dict[str, Any]]:
    rows = []
    with open(file, "rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = parse(line)
                newer = row["version"] > _ROW_VERSION
            except (ValueError, KeyError, TypeError):
                raise ValueError(f"{file}:{number} is not a row of `metewand export --format jsonl`") from None
            if newer:
                raise ValueError(f"these rows have version {row['version']}; install the package of a newer metewand")
            rows.append(_flat(row))
    return rows


def _flat(mapping: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in mapping.items():
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def _columns(rows: list[dict[str, Any]]) -> list[str]:
    """List the columns with each mapping's together, and without the null that stands for an absent mapping."""
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(name for row in rows for name in row) or _CORE:
        groups.setdefault(name.partition(".")[0], []).append(name)
    return [name for field, names in groups.items() for name in names if name != field or len(names) == 1]


def _with_non_finite(column: list[Any]) -> list[Any]:
    """Turn "NaN" and the like into numbers, unless the column holds other text."""
    if any(isinstance(value, str) and value not in _NON_FINITE for value in column):
        return column
    return [
        float(value) if isinstance(value, str) else _with_non_finite(value) if isinstance(value, list) else value
        for value in column
    ]
