"""Copying a run of items in compiled code."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def copy_run(_context: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[at : at + count] = source[start : start + count]`, for two flat, contiguous arrays of one type.

    It is C's `memcpy`, which is several times faster than a compiled loop on a short run of bytes.
    """
    if target.dtype != source.dtype or (target.layout, source.layout) != ("C", "C"):
        return None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, origin = (
            builder.gep(context.make_array(signature.args[k])(context, builder, args[k]).data, [args[k + 1]])
            for k in (0, 2)
        )
        cgutils.raw_memcpy(builder, to, origin, args[4], target.dtype.bitwidth // 8)

    return types.void(target, types.intp, source, types.intp, types.intp), build
