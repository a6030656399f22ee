"""load_results, on exported rows."""

import json
import math

import metewand
import pytest


def load(tmp_path, *rows):
    file = tmp_path / "rows.jsonl"
    file.write_text("".join(json.dumps({"version": 1, **row}) + "\n" for row in rows))
    return metewand.load_results(file)


def test_rows_become_typed_columns(tmp_path):
    common = {"implementation": "NaN", "wall_time_ns": None, "implementation_seed": 2**53 - 1}
    frame = load(
        tmp_path,
        {"metrics": {"gap": "Infinity", "note": "NaN"}, "exclusion": None, "started_at": None, **common},
        {"metrics": {"gap": 0.5, "note": "ok", "path": ["NaN"]}, "started_at": "2030-01-02T03:04:05.5Z", **common},
        {"metrics": {}, "exclusion": {"code": "big"}, "started_at": "2030-01-02T03:04:05Z", **common},
    )
    assert list(frame.columns[1:5]) == ["metrics.gap", "metrics.note", "metrics.path", "exclusion.code"]
    assert list(frame["metrics.gap"][:2]) == [math.inf, 0.5]
    assert list(frame["metrics.note"][:2]) == ["NaN", "ok"]
    assert math.isnan(frame["metrics.path"][1][0])
    assert frame["implementation"][0] == "NaN"
    assert frame["implementation_seed"][0] == 2**53 - 1
    assert frame["wall_time_ns"].dtype == "float64"
    assert (frame["started_at"][1] - frame["started_at"][2]).total_seconds() == 0.5


def test_no_rows(tmp_path):
    assert load(tmp_path).query("status == 'accepted'").empty


def test_mistakes(tmp_path):
    with pytest.raises(ValueError, match="version 2"):
        load(tmp_path, {"version": 2})
    (tmp_path / "rows.csv").write_text("version,experiment\n")
    with pytest.raises(ValueError, match="rows.csv:1"):
        metewand.load_results(tmp_path / "rows.csv")
    with pytest.raises(FileNotFoundError, match="does not exist"):
        metewand.load_results(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="program="):
        metewand.load_results(tmp_path, program=tmp_path / "absent")
