"""A hint to the processor about memory, for compiled code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def fetch_soon(_context: Any, address: Any) -> Any:
    """Ask the processor to fetch this memory, without waiting for it."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(
            prefetch, [builder.inttoptr(args[0], pointer), word(0), word(3), word(1)]
        )  # read, keep, data

    return types.void(types.uint64), emit
