"""Random generators that depend on the run's seed and on labels, never on the order of work."""

import hashlib
import secrets

import numpy as np

from grbplateau.errors import InputError

Seed = int | np.random.Generator | None
"""An integer for reproducible results, a generator to draw one from, or None for a random one."""

_SEED_LIMIT = 2**31


def resolve_seed(seed: Seed) -> int:
    """Convert a public function's ``seed`` argument to an integer.

    Call this once on entry, so that every later use of the seed agrees.

    Parameters
    ----------
    seed
        An integer, a generator from which one value is drawn, or None for system entropy.

    Returns
    -------
    int
        The seed to pass to `create_rng` and to record in provenance.
    """
    if seed is None:
        return secrets.randbelow(_SEED_LIMIT)
    if isinstance(seed, np.random.Generator):
        return draw_child_seed(seed)
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer):
        raise InputError(f"`seed` must be an integer, a numpy Generator or None, got {seed!r}")
    return int(seed)


def create_rng(seed: int, *labels: str) -> np.random.Generator:
    """Create the generator for one purpose, such as ``create_rng(seed, "plateau", name)``.

    Parameters
    ----------
    seed
        The run's seed.
    *labels
        Identify the purpose. They determine the random numbers, so renaming one changes results.

    Returns
    -------
    numpy.random.Generator
        Independent of the generators of all other labels.
    """
    digest = hashlib.sha256(repr((int(seed), labels)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


def draw_child_seed(rng: np.random.Generator) -> int:
    """Draw a seed for a library that has its own generator.

    Parameters
    ----------
    rng
        The generator to draw from.

    Returns
    -------
    int
        A non-negative 31-bit integer.
    """
    return int(rng.integers(_SEED_LIMIT))
