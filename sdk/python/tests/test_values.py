import hashlib
import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from metewand._values import (
    EncodingError,
    Factor,
    Table,
    decode,
    encode,
    load,
    prefault,
    pristine,
    save,
)

SDK = Path(__file__).parents[1]
VECTORS = json.loads((SDK / "../../fixtures/values/v1.json").read_text("utf-8"))
np, pd, sparse = map(pytest.importorskip, ("numpy", "pandas", "scipy.sparse"))


def name_of(vector):
    return vector["name"]


@pytest.mark.parametrize("vector", VECTORS["values"], ids=name_of)
def test_vectors(vector):
    value = decode(vector["text"])
    assert encode(value) == vector["canonical"]
    assert encode(pristine(value)()) == vector["canonical"]


@pytest.mark.parametrize("vector", VECTORS["invalid"], ids=name_of)
def test_invalid_vectors(vector, tmp_path):
    with pytest.raises(EncodingError):
        decode(vector["text"], str(tmp_path))


def test_file_vectors(tmp_path):
    vector = VECTORS["files"]
    value = {
        field["key"]: np.arange(np.prod(field["shape"]), dtype=field["dtype"]).reshape(
            field["shape"], order=field["order"]
        )
        for field in vector["fields"]
    }
    assert encode(value, lambda: str(tmp_path)) == vector["canonical"]
    assert vector["sha256"] == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in tmp_path.iterdir()}


@pytest.mark.parametrize("rows", [0, 4, 400, 40_000])
@pytest.mark.parametrize("dtype", ["<f8", ">f8", "i2", "?", ">c8", "M8[s]"])
@pytest.mark.parametrize("view", ["whole", "transposed", "strided", "column"])
def test_arrays_survive(tmp_path, rows, dtype, view):
    whole = np.arange(rows * 6).reshape(rows, 6).astype(dtype)
    views = {"transposed": whole.T, "strided": whole[::-2, 1:], "column": whole[:, 2]}
    array = views.get(view, whole)
    save({"a": array}, tmp_path)
    back = load(tmp_path)["a"]
    assert np.array_equal(back, array)
    assert back.dtype == array.dtype.newbyteorder("<")
    assert back.flags.fnc == array.flags.fnc
    assert back.flags.writeable and back.flags.aligned
    for path in tmp_path.glob("*.npy"):
        assert np.array_equal(np.load(path), array)


def test_the_folder_is_made_only_for_a_large_array():
    assert '"data":' in encode(np.zeros(2048), pytest.fail)


@pytest.mark.parametrize("step", [1, 2])
def test_a_large_array_is_never_copied(tmp_path, step):
    array = np.ones(4_000_000)[::step]
    tracemalloc.start()
    try:
        save(array, tmp_path)
        back = load(tmp_path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < array.nbytes / 4
    assert back.sum() == len(array)


def test_copies_are_private(tmp_path):
    value = {
        "large": np.ones(100_000),
        "small": np.ones(3),
        "lists": [[1], {"a": [2]}],
        "sparse": sparse.identity(50_000, format="csc"),
        "table": Table(f=Factor("ab")),
        "objects": np.array([[1], None], object),
    }
    save(value, tmp_path)
    fresh = pristine(load(tmp_path))
    spoiled = fresh()
    prefault(spoiled)
    for array in (spoiled["large"], spoiled["small"], spoiled["sparse"].data):
        array[:] = -1
    for items in (spoiled["lists"][1]["a"], spoiled["objects"][0]):
        items.clear()
    spoiled["table"]["f"].levels.reverse()
    assert (spoiled["sparse"] @ np.ones(50_000)).sum() == -50_000
    assert encode(fresh()) == encode(load(tmp_path)) == encode(value)


@pytest.mark.parametrize(
    "member", [0.5, -0.0, 1e308, float("nan"), 7, 10**301, True, np.arange(6)[::2], np.empty(0), np.ones(2, ">f4")]
)
def test_a_flat_mapping_is_written_like_any_other(member):
    flat = {"a_": 1.5, "a0": member, "a": 2, "B": np.ones(2)}
    assert f"[{encode(flat)}]" == encode([flat])


def test_equal_values_give_equal_bytes():
    assert encode((np.float32(0.5), np.int8(1), np.True_, np.array(2.0))) == ("[0.5,1,true,2.0]")
    assert encode(np.ones((3, 1), order="F")) == encode(np.ones((3, 1)))
    assert encode(np.ma.array([1, 2], mask=[0, 1])) == encode(np.array([1, np.nan]))
    assert encode(Table(a=[1, 2], b=[1, None], c=np.array(["x", "y"]))) == encode(
        pd.DataFrame({"a": [1, 2], "b": pd.array([1, None]), "c": ["x", "y"]})
    )


def test_sparse_indices_are_sorted_on_a_copy():
    messy = sparse.csr_matrix(([1.0, 2.0, 4.0], [3, 0, 3], [0, 3]), shape=(1, 4))
    back = decode(encode(messy))
    assert (back.indices.tolist(), back.data.tolist()) == ([0, 3], [2, 5])
    assert messy.indices.tolist() == [3, 0, 3]
    assert encode(messy.tocoo()) == encode(back)


def test_a_data_frame_survives():
    frame = pd.DataFrame(
        {
            "z": [1.5, np.nan],
            "text": ["a", None],
            "flag": [True, False],
            "dose": pd.Categorical(["hi", None], ["lo", "hi"], ordered=True),
            "day": pd.to_datetime(["2024-02-29", None]),
        },
        index=pd.Index([7, 9], name="id"),
    )
    table = decode(encode(frame))
    assert (table.rows, table["text"], table["dose"].codes) == (2, ["a", None], [1, -1])
    pd.testing.assert_frame_equal(table.to_pandas(), frame.reset_index())
    with pytest.raises(KeyError, match="no column 'Z'; it has 'id', 'z'"):
        table["Z"]


def cycle():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"fit": [0, {1}]}, "result['fit'][1]: cannot write a value of type set"),
        ({"a": {1: 2}}, "result['a']: the key 1 is not a string"),
        (["\ud800"], "result[0]: '\\ud800' is not valid Unicode"),
        (Table(a=[1], b=[1, 2]), "result['b']: it has 2 rows, but the first has 1"),
        (Factor("ab", "a"), "the label 'b' is not among the levels"),
        (np.zeros(1, "i4,i4"), "use pandas.DataFrame"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns are named 'a'"),
        (cycle(), "nesting is limited to 64"),
    ],
)
def test_errors_give_the_path(value, message):
    with pytest.raises(EncodingError) as raised:
        encode(value, name="result")
    assert message in str(raised.value)


def test_a_truncated_file_is_an_error(tmp_path):
    save({"a": np.ones(100_000)}, tmp_path)
    os.truncate(tmp_path / "data.a.0.npy", 4096)
    with pytest.raises(EncodingError, match=r"value\['a'\]: .* is not a .npy file"):
        load(tmp_path)


def test_without_numpy_arrays_are_lists(tmp_path):
    table = Table(n=np.arange(5000), b=np.ones(5000, bool))
    save({"X": np.array([[1, 2], [3, 4]], order="F"), "table": table}, tmp_path)
    code = f"""
from metewand._values import encode, load
value = load({str(tmp_path)!r})
print(value["X"], encode(value["table"]))"""
    command = [sys.executable, "-S", "-E", "-B", "-c", code]
    output = subprocess.check_output(command, cwd=SDK, text=True)
    assert output == f"[[1, 2], [3, 4]] {encode(table)}\n"
