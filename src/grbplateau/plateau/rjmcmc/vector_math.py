"""Single-precision exp, log and dot product that compile to SIMD instructions.

Numba calls the C library's exp and log one value at a time, which would dominate the cost of a
fit. The versions here are branch-free polynomials, so loops that call them are vectorized.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import float32

from grbplateau.plateau.rjmcmc.compiler import compile_inline
from grbplateau.plateau.rjmcmc.records import Scalar

LANE_COUNT = 8
"""Values in one SIMD vector. Loops over bins are padded to a multiple of this, because a scalar
remainder loop would cost more than the vectorized part."""

_MANTISSA_BIT_COUNT = 23
_BITS_OF_ONE = float32(1).view(np.int32)
_BITS_OF_SQRT_HALF = float32(0.5**0.5).view(np.int32)
_MAX_EXP_ARGUMENT = float32(60)
_LN2 = float32(np.log(2))
_LN10 = float32(np.log(10))

type _NumbaObject = Any
"""A Numba type, signature or context, which have no static types."""


@compile_inline
def exp(x: Scalar) -> float32:
    """Compute e^x, with a relative error of a few parts in a million.

    With ``x = n ln 2 + r`` and integer n, ``e^x = 2^n e^r``. The first factor is written directly
    into a float's exponent bits, and the second is a Taylor series of degree 5.

    Parameters
    ----------
    x
        The exponent, which is clipped to [-60, 60].

    Returns
    -------
    numpy.float32
        e^x.
    """
    log2_result = min(max(float32(x), -_MAX_EXP_ARGUMENT), _MAX_EXP_ARGUMENT) * float32(1 / _LN2)
    n = np.floor(log2_result + float32(0.5))
    r = (log2_result - n) * _LN2
    series = float32(1 / 24) + r * float32(1 / 120)
    series = float32(1 / 6) + r * series
    series = float32(1 / 2) + r * series
    series = float32(1) + r * series
    series = float32(1) + r * series
    power_of_two = np.int32((np.int32(n) << _MANTISSA_BIT_COUNT) + _BITS_OF_ONE).view(float32)
    return float32(series * power_of_two)


@compile_inline
def log(x: Scalar) -> float32:
    """Compute the natural logarithm, with the precision of `exp`.

    With ``x = 2^n m`` and m between sqrt(1/2) and sqrt(2), ``ln x = n ln 2 + 2 artanh(s)``, where
    ``s = (m - 1) / (m + 1)``. Three terms of the series of artanh are used.

    Parameters
    ----------
    x
        A positive number.

    Returns
    -------
    numpy.float32
        ln x.
    """
    bits = float32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _BITS_OF_SQRT_HALF) >> _MANTISSA_BIT_COUNT)
    mantissa = np.int32(bits - (exponent << _MANTISSA_BIT_COUNT)).view(float32)
    s = (mantissa - float32(1)) / (mantissa + float32(1))
    log_mantissa = s * (float32(2) + s * s * (float32(2 / 3) + s * s * float32(2 / 5)))
    return float32(exponent) * _LN2 + log_mantissa


@compile_inline
def exp10(x: Scalar) -> float32:
    """Compute 10^x with `exp`.

    Parameters
    ----------
    x
        The exponent, which is clipped to about [-26, 26].

    Returns
    -------
    numpy.float32
        10^x.
    """
    return exp(float32(x) * _LN10)


@compile_inline
def log10(x: Scalar) -> float32:
    """Compute the base-10 logarithm with `log`.

    Parameters
    ----------
    x
        A positive number.

    Returns
    -------
    numpy.float32
        log10 x.
    """
    return log(x) * float32(1 / _LN10)


@compile_inline
def pad_length(length: int) -> int:
    """Round a loop length up to a whole number of SIMD vectors.

    Parameters
    ----------
    length
        The number of values in use.

    Returns
    -------
    int
        The smallest multiple of `LANE_COUNT` that is at least `length`.
    """
    return (length + LANE_COUNT - 1) // LANE_COUNT * LANE_COUNT


@intrinsic  # type: ignore[untyped-decorator]
def dot(
    typing_context: _NumbaObject, left: _NumbaObject, right: _NumbaObject, size: _NumbaObject
) -> tuple[_NumbaObject, _NumbaObject]:
    """Define the dot product ``dot(left, right, size)`` for compiled code.

    Without fastmath LLVM may not reorder a sum, so the vector instructions are emitted explicitly.

    Parameters
    ----------
    typing_context
        Supplied by Numba.
    left, right
        The types of two contiguous float32 arrays.
    size
        The type of the number of entries to use, which must be a result of `pad_length`.

    Returns
    -------
    tuple
        The signature, with a float32 result, and the function that emits the code.
    """
    return types.float32(left, right, types.intp), _emit_dot


def _emit_dot(
    context: _NumbaObject,
    builder: ir.IRBuilder,
    signature: _NumbaObject,
    arguments: Sequence[ir.Value],
) -> ir.Value:
    """Emit a loop that accumulates one partial sum in each lane, then the sum of the lanes."""
    vector_type = ir.VectorType(ir.FloatType(), LANE_COUNT)
    pointers = []
    for array_type, array in zip(signature.args[:2], arguments[:2], strict=True):
        data_pointer = context.make_array(array_type)(context, builder, array).data
        pointers.append(builder.bitcast(data_pointer, vector_type.as_pointer()))
    size = arguments[2]
    vector_count = builder.udiv(size, size.type(LANE_COUNT))

    entry_block = builder.block
    condition_block = builder.append_basic_block("dot.condition")
    body_block = builder.append_basic_block("dot.body")
    end_block = builder.append_basic_block("dot.end")
    builder.branch(condition_block)

    builder.position_at_end(condition_block)
    index = builder.phi(size.type)
    index.add_incoming(size.type(0), entry_block)
    partial_sums = builder.phi(vector_type)
    partial_sums.add_incoming(vector_type(None), entry_block)
    builder.cbranch(builder.icmp_signed("<", index, vector_count), body_block, end_block)

    builder.position_at_end(body_block)
    vectors = [builder.load(builder.gep(pointer, [index]), align=4) for pointer in pointers]
    partial_sums.add_incoming(builder.fadd(partial_sums, builder.fmul(*vectors)), body_block)
    index.add_incoming(builder.add(index, size.type(1), flags=["nsw"]), body_block)
    builder.branch(condition_block)

    builder.position_at_end(end_block)
    return _emit_lane_sum(builder, partial_sums)


def _emit_lane_sum(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """Emit the sum of a vector's lanes, by adding its two halves until one value remains."""
    lanes = [builder.extract_element(vector, ir.IntType(32)(i)) for i in range(LANE_COUNT)]
    while len(lanes) > 1:
        half = len(lanes) // 2
        lanes = [builder.fadd(lanes[i], lanes[half + i]) for i in range(half)]
    return lanes[0]
