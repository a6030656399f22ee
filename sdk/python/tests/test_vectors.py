"""Recomputes the golden vectors from docs/identities.md alone, with no code of the engine or the SDK."""

import hashlib
import itertools
import json
import math
from decimal import Decimal
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[3] / "fixtures"
MAX_INTEGER = 2**53 - 1
MAX_DEPTH = 64


def vectors(name):
    return json.loads((FIXTURES / name / "v1.json").read_text(encoding="utf-8"))


def by_name(entries):
    return pytest.mark.parametrize("vector", entries, ids=[entry["name"] for entry in entries])


def number(value):
    """Spells a number as ECMAScript does, within the domain's range."""
    if not math.isfinite(value) or abs(value) > MAX_INTEGER:
        raise ValueError(f"{value} is outside the domain")
    if value == int(value):
        return str(int(value))
    digits = Decimal(repr(value))
    return format(digits, "f" if abs(value) >= 1e-6 else "e")


def canonical(value, depth=0):
    if isinstance(value, (list, dict)) and depth == MAX_DEPTH:
        raise ValueError("too deep")
    if isinstance(value, list):
        return "[" + ",".join(canonical(item, depth + 1) for item in value) + "]"
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return "{" + ",".join(canonical(key) + ":" + canonical(value[key], depth + 1) for key in keys) + "}"
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return number(value)
    return json.dumps(value, ensure_ascii=False).encode().decode()  # a lone surrogate cannot be encoded


def unique(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("duplicate key")
    return dict(pairs)


def transform(text):
    return canonical(json.loads(text, object_pairs_hook=unique))


def digest(domain, kind, fields):
    return hashlib.sha256("\0".join([domain, kind, canonical(fields)]).encode()).hexdigest()


def seed(role, **fields):
    if role == "scheduling":
        fields["scheduling_policy_version"] = 1
    full = digest("metewand-seed-v1", role, fields)
    value = int(full[:16], 16) >> 11
    return {"canonical_fields": canonical(fields), "digest": full, "value": value, "small_value": value >> 22}


def identity(kind, **fields):
    return f"mw1-{kind}-{digest('metewand-id-v1', kind, fields)}"


def configurations(definition):
    """Yields a definition's parameters: names in order, the last varying fastest."""
    declared = sorted(definition.get("parameters", {}).items())
    for values in itertools.product(*(field.get("grid") or [field["default"]] for _, field in declared)):
        yield dict(zip((name for name, _ in declared), values))


def datasets(manifest, name, experiment_seed):
    definition = manifest["datasets"].get(name, {})
    lineages = [{}]
    if "from" in definition:
        lineages = [{"parent": parent} for parent, _ in datasets(manifest, definition["from"], experiment_seed)]
    for lineage, parameters in itertools.product(lineages, list(configurations(definition))):
        defined = identity("dataset-definition", name=name, **lineage)
        own = seed(
            "dataset", dataset_definition=defined, dataset_parameters=parameters, experiment_seed=experiment_seed
        )
        fields = {"definition": defined, "parameters": parameters, "seed_digest": own["digest"]}
        yield identity("dataset-configuration", **fields), own["value"]


def named(manifest, kind, names):
    return [
        identity(f"{kind}-configuration", name=name, parameters=parameters)
        for name in names
        for parameters in configurations(manifest[f"{kind}s"][name])
    ]


def block(manifest, experiment, dataset, problem, repetition, measurement):
    both = {"dataset_configuration": dataset, "problem_configuration": problem}
    shared = seed("implementation", experiment_seed=experiment["seed"], implementation_repetition=repetition, **both)
    slots = []
    for method in named(manifest, "implementation", experiment["implementations"]):
        fields = {"experiment": experiment["name"], "implementation_configuration": method, **both}
        slot = identity(
            "slot",
            implementation_repetition=repetition,
            implementation_seed_digest=shared["digest"],
            measurement_repetition=measurement,
            **fields,
        )
        slots.append({"candidate": identity("candidate", **fields), "slot": slot})
    if manifest["execution-policies"].get(experiment.get("execution-policy"), {}).get("run-order") == "randomized":
        names = {"benchmark_name": manifest["name"], "experiment_name": experiment["name"]}
        salt = bytes.fromhex(seed("scheduling", experiment_seed=experiment["seed"], **names)["digest"])
        slots.sort(key=lambda member: hashlib.sha256(salt + member["slot"].encode()).digest())
    return {**both, "implementation_seed": shared["value"], "run_order": slots}


def blocks(manifest):
    for experiment in manifest["experiments"]:
        for name in experiment.get("datasets", ["empty.v1"]):
            for (dataset, dataset_seed), *rest in itertools.product(
                list(datasets(manifest, name, experiment["seed"])),
                named(manifest, "problem", [experiment["problem"]]),
                range(experiment.get("implementation-repetitions", 1)),
                range(experiment.get("measurement-repetitions", 1)),
            ):
                yield {"dataset_seed": dataset_seed, **block(manifest, experiment, dataset, *rest)}


@by_name(vectors("canonical")["valid"])
def test_canonical_bytes(vector):
    assert transform(vector["input"]) == vector["canonical"]


@by_name(vectors("canonical")["invalid"])
def test_values_outside_the_domain(vector):
    with pytest.raises(ValueError):
        transform(vector["input"])


@by_name(vectors("seeds")["vectors"])
def test_seeds(vector):
    derived = seed(vector["role"], **vector["fields"])
    assert derived == {key: vector[key] for key in derived}


def test_identities_and_run_order():
    golden = vectors("identities")
    assert list(blocks(golden["manifest"])) == golden["blocks"]
