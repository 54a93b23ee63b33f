"""Sets held as the bits of an integer, for code compiled by pargym.compiling.decorators."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from pargym.compiling.decorators import inline
from pargym.types import unsigned

# [a byte, n] -> `nth_bit` of them. A stable sort lists the set bits first, in their order.
_NTH_OF_EIGHT = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable").astype(np.uint8)


@intrinsic
def count_bits(_context: Any, bits: Any) -> Any:
    """How many bits of a 64-bit integer are set."""
    return types.int64(bits), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_context: Any, bits: Any) -> Any:
    """The index of the lowest set bit of a 64-bit integer, or 64 if there is none."""
    return types.int64(bits), lambda c, builder, _s, args: builder.cttz(
        args[0], c.get_constant(types.boolean, False)
    )


@inline
def has_bit(bits: int, index: int) -> bool:
    return (bits >> index) & 1 != 0


@inline
def nth_bit(bits: int, n: int) -> int:
    """The index of the set bit that has `n` set bits below it."""
    for _ in range(n):
        bits &= bits - 1  # clears the lowest set bit
    return lowest_bit(bits)


@inline
def nth_of_sixteen(bits: int, n: int) -> int:
    """`nth_bit` for up to sixteen bits, with no loop."""
    in_low_byte = count_bits(bits & 0xFF)
    is_high = n >= in_low_byte
    byte = (bits >> 8 * is_high) & 0xFF
    return unsigned(8 * is_high + _NTH_OF_EIGHT[unsigned(byte), unsigned(n - in_low_byte * is_high)])
