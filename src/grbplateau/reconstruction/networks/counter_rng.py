"""A counter-based generator for training steps, in which JAX's own would take most of the time.

A key is two 32-bit words. Each draw is a hash of a counter: the finalizer of MurmurHash3, applied
once for each word of the key.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

_GOLDEN_RATIO_INCREMENT = 0x9E3779B9
"""2**32 divided by the golden ratio."""


def create_keys(rng: np.random.Generator, shape: tuple[int, ...] = ()) -> NDArray[np.uint32]:
    """Create independent keys.

    Parameters
    ----------
    rng
        The source of randomness.
    shape
        The shape of the array of keys; by default there is one key.

    Returns
    -------
    numpy.ndarray
        Shape (*shape, 2).
    """
    return rng.integers(2**32, size=(*shape, 2), dtype=np.uint32)


def derive_key(key: Array, index: int | Array) -> Array:
    """Derive an independent key for each index.

    Parameters
    ----------
    key
        The parent key, shape (2,).
    index
        A non-negative integer.

    Returns
    -------
    jax.Array
        The child key, shape (2,).
    """
    increment = jnp.uint32(index + 1) * jnp.uint32(_GOLDEN_RATIO_INCREMENT)
    return _hash_bits(_hash_bits(key + increment) ^ key[::-1])


def draw_bits(key: Array, shape: tuple[int, ...]) -> Array:
    """Draw uniform 32-bit words.

    Parameters
    ----------
    key
        Determines the draws, shape (2,).
    shape
        The shape of the result.

    Returns
    -------
    jax.Array
        Unsigned integers.
    """
    counter = jax.lax.iota(jnp.uint32, math.prod(shape)).reshape(shape)
    return _hash_bits(_hash_bits(counter + key[0]) + key[1])


def draw_normal(key: Array, shape: tuple[int, ...]) -> Array:
    """Draw standard normal deviates by inverse transform sampling.

    Parameters
    ----------
    key
        Determines the draws, shape (2,).
    shape
        The shape of the result.

    Returns
    -------
    jax.Array
        Single-precision deviates.
    """
    mantissas = (draw_bits(key, shape) >> 9).astype(jnp.float32)
    uniform = (mantissas + 0.5) * 2.0**-22 - 1  # Strictly between -1 and 1.
    return 2**0.5 * jax.lax.erf_inv(uniform)


def apply_dropout(activations: Array, rate: float, key: Array | None, layer_index: int) -> Array:
    """Set a random fraction of the activations to zero, and rescale the others.

    Parameters
    ----------
    activations
        An array of any shape.
    rate
        The fraction to drop.
    key
        The training step's key. None disables dropout.
    layer_index
        Gives each layer an independent mask.

    Returns
    -------
    jax.Array
        An array with the same shape and expectation.
    """
    if key is None or not rate:
        return activations
    bits = draw_bits(derive_key(key, layer_index), activations.shape)
    is_kept = bits >= jnp.uint32(rate * 2**32)
    return jnp.where(is_kept, activations / (1 - rate), 0)


def _hash_bits(bits: Array) -> Array:
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return jnp.asarray(bits ^ (bits >> 16))
