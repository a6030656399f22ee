"""Estimates the center of a sample that has outliers.

Edit a function and run `metewand build` again: only what the edit touches runs.
"""

import random
import statistics
from typing import Any

Fields = dict[str, Any]


def generate(context: Any) -> Fields:
    """Makes one dataset, from its parameters and its seed."""
    rng = random.Random(context.seed)
    truth = rng.uniform(-1, 1)
    values = []
    for _ in range(context.parameters["n"]):
        spread = 20 if rng.random() < context.parameters["outliers"] else 1
        values.append(rng.gauss(truth, spread))
    return {"values": values, "truth": truth}


def median(data: Fields, context: Any) -> Fields:
    """A method gets the data and returns a result. This call is what is timed."""
    return {"estimate": statistics.median(data["values"])}


def huber(data: Fields, context: Any) -> Fields:
    """Moves the estimate by the mean of the clipped residuals until it settles."""
    values, limit = data["values"], context.parameters["threshold"]
    estimate = 0.0
    for _ in range(100):
        step = sum(max(-limit, min(limit, x - estimate)) for x in values) / len(values)
        estimate += step
        if abs(step) < 1e-4:
            break
    return {"estimate": estimate}


def evaluate(data: Fields, result: Fields, context: Any) -> Fields:
    """Judges a result, without knowing which method made it."""
    return {"error": abs(result["estimate"] - data["truth"])}
