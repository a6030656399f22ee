"""Recomputes the golden action keys from docs/architecture.md, with no code of the engine."""

import hashlib

import pytest
from test_vectors import identity, seed, vectors

RULES = vectors("keys")["rules"]
NONE = "00" * 32


def fields(*values):
    encoded = [value.encode() if isinstance(value, str) else value for value in values]
    return b"".join(len(value).to_bytes(8, "big") + value for value in encoded)


def sha(data):
    return hashlib.sha256(data).hexdigest()


def extend(key, *values):
    return sha(bytes.fromhex(key) + fields(*values))


def action_keys(recipe):
    """The action that each vector pins: the inputs are those of rules/action/action_test.go."""
    content = sha(b"dataset")
    data = extend(content, sha(b"prepared"))
    definition, parameters = identity("dataset-definition", name="normal"), {"n": 3, "scale": 2}
    dataset_seed = seed("dataset", dataset_definition=definition, dataset_parameters=parameters, experiment_seed=7)
    method_seed = seed(
        "implementation",
        dataset_configuration=identity(
            "dataset-configuration", definition=definition, parameters=parameters, seed_digest=dataset_seed["digest"]
        ),
        problem_configuration=identity("problem-configuration", name="mean", parameters={"trim": 0}),
        implementation_repetition=1,
        experiment_seed=7,
    )
    slot = extend(extend(recipe, data, NONE), bytes.fromhex(method_seed["digest"]), "1", "2")
    result = sha(b"metewand-tree-v1\0" + fields("data.json") + b"-" + bytes.fromhex(sha(b'{"estimate":1.0}')))
    return {
        "generate": extend(recipe, '{"n":3,"scale":2.0}', dataset_seed["digest"]),
        "decode": extend(recipe),
        "empty": extend(recipe),
        "compile": extend(recipe),
        "admit": extend(recipe, content),
        "prepare": extend(recipe, '{"trim":0.0}', content),
        "applicable": extend(recipe, data),
        "execute": slot,
        "point": extend(slot, '{"iterations":1}', ""),
        "evaluate": extend(extend(recipe, data), bytes.fromhex(result)),
    }


@pytest.mark.parametrize("rule", RULES)
def test_action_keys(rule):
    vector = RULES[rule]
    parts = sorted((part["name"], part["value"]) for part in vector["recipe"]["parts"])
    recipe = sha(b"metewand-key-v1\0" + fields(vector["recipe"]["kind"], *(text for part in parts for text in part)))
    assert recipe == vector["recipe_key"]
    assert action_keys(recipe)[rule] == vector["action_key"]
