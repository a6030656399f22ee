"""Gives each fork the global random state that a new process would have.

That is fresh entropy, unless the user's modules seeded a generator as they loaded.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The first word of a Mersenne Twister that was seeded by the system, and not by a number.
_SYSTEM_SEEDED = 0x80000000


class Randomness:
    """The global generators of ``random`` and ``numpy.random``, neither of which is imported for the purpose."""

    def __init__(self) -> None:
        self.survives_fork = True
        self._watching = False
        self._python_seeded = False
        self._python_state: Any = None
        self._numpy_seeded = False

    def watch(self) -> None:
        """Note from now on whether ``random.seed`` is given a seed, which its state does not show."""
        if self._watching:
            return
        self._watching = True
        random: Any = __import__("random")
        original = random.seed

        def seed(a: Any = None, version: int = 2) -> None:
            self._python_seeded = a is not None
            original(a, version)

        random.seed = seed

    def loaded(self, global_values: list[Any]) -> None:
        """Note the state in which loading the user's code left the generators, its own among them."""
        self.survives_fork = not any(map(_may_hold_entropy, global_values))
        if self._python_seeded:
            self._python_state = sys.modules["random"].getstate()
        if random := sys.modules.get("numpy.random"):
            generator = random.mtrand._rand._bit_generator
            if getattr(generator, "_seed_seq", None) is None:  # seed() has been called
                self._numpy_seeded = random.get_state()[1][0] != _SYSTEM_SEEDED

    def before_fork(self) -> None:
        """Reseed NumPy. The template does it, because the same code is far slower in a new fork."""
        if not self._numpy_seeded and (random := sys.modules.get("numpy.random")):
            random.seed(sys.modules["numpy"].frombuffer(os.urandom(16), "u4"))

    def after_fork(self) -> None:
        """Undo the reseeding that Python itself does in a fork, where the user chose a seed."""
        if self._python_state:
            sys.modules["random"].setstate(self._python_state)


def _may_hold_entropy(value: Any) -> bool:
    """Say whether a value is a generator that the system may have seeded, which every fork would replay.

    Reseeding it would be wrong if the user chose the seed after all. A new process is right either way.
    """
    kind = type(value)
    if kind is getattr(sys.modules.get("random"), "Random", None):
        return True
    random = sys.modules.get("numpy.random")
    if not random or kind is not random.Generator and kind is not random.RandomState:
        return False
    entropy = getattr(getattr(value._bit_generator, "_seed_seq", None), "entropy", None)
    return isinstance(entropy, int) and entropy.bit_length() > 64  # The system gives 128 bits.
