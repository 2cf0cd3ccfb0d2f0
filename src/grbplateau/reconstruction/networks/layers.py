"""Layers that several networks share. Inputs have shape (batch, length, channels).

A layer knows the length of its input, and holds only the weights that can affect the output. At the
published window of 1, that is one tap of each convolution. Initial weights are NumPy arrays, so
drawing them needs no compilation.
"""

from collections.abc import Callable
from typing import Literal, cast

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import erfinv

Initializer = Literal["he-normal", "he-uniform", "glorot", "pytorch"]
"""``"pytorch"`` is PyTorch's default: uniform within 1 / sqrt(fan_in), for the biases too."""

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": jax.nn.relu,
    "leaky-relu": jax.nn.leaky_relu,
    "tanh": jnp.tanh,
    "swish": jax.nn.swish,
}
"""Networks store these names, because JAX's wrapped functions cannot all be pickled."""

_TWO_SIGMA_PROBABILITY = 0.95449974
_TRUNCATED_NORMAL_STD = 0.87962566
"""The standard deviation of a unit normal distribution that is truncated at two sigma."""


def draw_weights(
    rng: Generator, shape: tuple[int, ...], initializer: Initializer, fan_in: int, fan_out: int
) -> Array:
    """Draw initial weights.

    Parameters
    ----------
    rng
        The source of randomness.
    shape
        The shape of the result.
    initializer
        The distribution. ``"he-normal"`` is truncated at two sigma.
    fan_in, fan_out
        The fans of the whole layer, including the weights that it does not hold.

    Returns
    -------
    array
        Single-precision weights.
    """
    uniform = 2 * rng.random(shape, dtype=np.float32) - 1
    if initializer == "he-normal":
        scaled_normal = erfinv(uniform * _TWO_SIGMA_PROBABILITY)
        return to_parameter(scaled_normal * 2 / fan_in**0.5 / _TRUNCATED_NORMAL_STD)
    squared_limits = {
        "he-uniform": 6 / fan_in,
        "glorot": 6 / (fan_in + fan_out),
        "pytorch": 1 / fan_in,
    }
    return to_parameter(uniform * np.float32(squared_limits[initializer] ** 0.5))


def to_parameter(values: ArrayLike) -> Array:
    """Convert initial values to a trainable parameter.

    Parameters
    ----------
    values
        A number or a NumPy array.

    Returns
    -------
    array
        A single-precision NumPy array, which JAX converts when training starts.
    """
    return cast(Array, np.array(values, dtype=np.float32))


class Dense(eqx.Module):
    """An affine map of the last axis."""

    weight: Array
    bias: Array

    def __init__(
        self, input_size: int, output_size: int, rng: Generator, initializer: Initializer = "glorot"
    ) -> None:
        fans = (input_size, output_size)
        self.weight = draw_weights(rng, (input_size, output_size), initializer, *fans)
        # A bias is drawn even if it is unused, which seeded results depend on.
        random_bias = draw_weights(rng, (output_size,), initializer, *fans)
        self.bias = random_bias if initializer == "pytorch" else to_parameter(np.zeros(output_size))

    def __call__(self, inputs: Array) -> Array:
        return project_last_axis(inputs, self.weight) + self.bias


class Conv(eqx.Module):
    """A dilated one-dimensional convolution with zero padding, either causal or centred."""

    weight: Array
    bias: Array
    offsets: tuple[int, ...] = eqx.field(static=True)

    def __init__(
        self,
        input_size: int,
        output_size: int,
        rng: Generator,
        *,
        kernel_size: int,
        length: int,
        dilation: int = 1,
        causal: bool = False,
        initializer: Initializer = "he-normal",
    ) -> None:
        self.offsets = compute_tap_offsets(kernel_size, length, dilation=dilation, causal=causal)
        shape = (len(self.offsets) * input_size, output_size)
        self.weight = draw_weights(
            rng, shape, initializer, kernel_size * input_size, kernel_size * output_size
        )
        self.bias = to_parameter(np.zeros(output_size))

    def __call__(self, inputs: Array) -> Array:
        taps = jnp.concatenate([shift_sequence(inputs, offset) for offset in self.offsets], axis=-1)
        return project_last_axis(taps, self.weight) + self.bias


def compute_tap_offsets(
    kernel_size: int, length: int, *, dilation: int, causal: bool
) -> tuple[int, ...]:
    """Compute the positions that a convolution reads, relative to its output.

    Parameters
    ----------
    kernel_size
        The number of taps.
    length
        The length of the sequence.
    dilation
        The distance between taps.
    causal
        Read no later position. Otherwise the kernel is centred.

    Returns
    -------
    tuple of int
        The offsets, without those that would only ever read padding.
    """
    first_tap = 1 - kernel_size if causal else -((kernel_size - 1) // 2)
    offsets = range(first_tap * dilation, (first_tap + kernel_size) * dilation, dilation)
    return tuple(offset for offset in offsets if abs(offset) < length)


def shift_sequence(inputs: Array, offset: int) -> Array:
    """Shift a batch of sequences, padding with zeros.

    Parameters
    ----------
    inputs
        Shape (batch, length, channels).
    offset
        The number of positions to read ahead; negative to read behind.

    Returns
    -------
    jax.Array
        ``inputs[:, t + offset]`` at each position t, in the same shape.
    """
    return jax.lax.pad(inputs, 0.0, [(0, 0, 0), (-offset, offset, 0), (0, 0, 0)])


def project_last_axis(inputs: Array, weight: Array) -> Array:
    """Compute ``inputs @ weight`` as one two-dimensional product, which XLA runs fastest.

    Parameters
    ----------
    inputs
        Shape (..., input_size).
    weight
        Shape (input_size, output_size).

    Returns
    -------
    jax.Array
        Shape (..., output_size).
    """
    return (inputs.reshape(-1, inputs.shape[-1]) @ weight).reshape(*inputs.shape[:-1], -1)
