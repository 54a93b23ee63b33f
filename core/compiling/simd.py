"""Vectors for compiled code: several integers, called lanes, that one instruction works on together.

They are LLVM's own vectors, so the results are the same on every processor. One with narrow registers just
takes more instructions. The operators `+ - & | ^ << >> ~ == != < >=` work lane by lane, between two
vectors of one type or a vector and a number. A comparison gives a mask, which is a vector of booleans.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Vector: TypeAlias = Any

_INDEX = ir.IntType(32)
_SIXTEEN_BYTES = ir.VectorType(ir.IntType(8), 16)


class _VectorType(types.Type):
    def __init__(self, lane: Any, count: int) -> None:
        self.lane, self.count = lane, count
        self.llvm = ir.VectorType(ir.IntType(1 if lane == types.boolean else lane.bitwidth), count)
        super().__init__(f"Vector({lane}, {count})")


@register_model(_VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


@intrinsic(prefer_literal=True)
def load(_context: Any, array: Any, at: Any, count: Any) -> Any:
    """A constant `count` of items of a C-ordered array, from its flat index `at`."""
    vector = _VectorType(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, vector), align=1)

    return vector(array, types.intp, count), emit


@intrinsic
def store(_context: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write the lanes to a C-ordered array from its flat index `at`, converted to the array's type."""
    stored = _VectorType(types.uint8 if array.dtype == types.boolean else array.dtype, vector.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _as(context, builder, args[2], vector, stored)
        builder.store(lanes, _address(context, builder, signature, args, stored), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), emit


@intrinsic
def convert(_context: Any, vector: Any, dtype: Any) -> Any:
    """Each lane as another integer type, like NumPy's `astype`."""
    result = _VectorType(dtype.dtype, vector.count)
    return result(vector, dtype), lambda c, builder, _s, args: _as(c, builder, args[0], vector, result)


@intrinsic
def recast(_context: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as lanes of another width, like NumPy's `view`. The first lane holds the lowest bits."""
    result = _VectorType(dtype.dtype, vector.count * vector.lane.bitwidth // dtype.dtype.bitwidth)
    return result(vector, dtype), lambda _c, builder, _s, args: builder.bitcast(args[0], result.llvm)


@intrinsic
def join(_context: Any, low: Any, high: Any) -> Any:
    """Two vectors of one type, end to end."""
    result = _VectorType(low.lane, 2 * low.count)
    return result(low, high), lambda _c, builder, _s, args: _shuffle(
        builder, args[0], args[1], range(result.count)
    )


@intrinsic(prefer_literal=True)
def part(_context: Any, vector: Any, at: Any, count: Any) -> Any:
    """A constant `count` of lanes, from the constant lane `at`."""
    lanes = range(at.literal_value, at.literal_value + count.literal_value)
    signature = _VectorType(vector.lane, len(lanes))(vector, at, count)
    return signature, lambda _c, builder, _s, args: _shuffle(builder, args[0], args[0], lanes)


@intrinsic
def where(_context: Any, mask: Any, vector: Any, otherwise: Any) -> Any:
    """The vector's lanes where the mask is true. `otherwise` is a vector or a number."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(args[0], args[1], _as(context, builder, args[2], otherwise, vector))

    return vector(mask, vector, otherwise), emit


@intrinsic
def take(_context: Any, vector: Any, indices: Any) -> Any:
    """The lanes that a second vector of the same type names. Each index must be below the count."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if vector.llvm == _SIXTEEN_BYTES and "+ssse3" in context.codegen().magic_tuple()[2].split(","):
            kind = ir.FunctionType(vector.llvm, [vector.llvm] * 2)  # LLVM does not always find this itself
            shuffle = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.ssse3.pshuf.b.128")
            return builder.call(shuffle, args)
        taken = vector.llvm(None)
        for lane in map(_INDEX, range(vector.count)):
            index = builder.extract_element(args[1], lane)
            taken = builder.insert_element(taken, builder.extract_element(args[0], index), lane)
        return taken

    return vector(vector, indices), emit


@intrinsic
def to_bits(_context: Any, mask: Any) -> Any:
    """An integer whose bit `k` is the mask's lane `k`."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), emit


def _reduction(name: str) -> Any:
    def reduce(_context: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            kind = ir.FunctionType(vector.llvm.element, [vector.llvm])
            full_name = f"llvm.vector.reduce.{name}.v{vector.count}i{vector.lane.bitwidth}"
            function = cgutils.get_or_insert_function(builder.module, kind, full_name)
            return context.cast(builder, builder.call(function, args), vector.lane, types.int64)

        return types.int64(vector), emit

    return intrinsic(reduce)


total = _reduction("add")  # the sum of the lanes, which must fit in one
largest = _reduction("umax")  # of lanes that are not negative


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: _VectorType) -> Any:
    if signature.args[0].layout != "C":
        raise TypeError("vectors need a C-ordered array")
    array, at = context.make_array(signature.args[0])(context, builder, args[0]), args[1]
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), vector.llvm.as_pointer())


def _shuffle(builder: Any, low: Any, high: Any, lanes: range) -> Any:
    return builder.shuffle_vector(low, high, ir.VectorType(_INDEX, len(lanes))(list(lanes)))


def _as(context: Any, builder: Any, value: Any, given: Any, wanted: _VectorType) -> Any:
    """A vector with its lanes converted, or a number in every lane."""
    if not isinstance(given, _VectorType):
        number = context.cast(builder, value, given, wanted.lane)
        first = builder.insert_element(wanted.llvm(None), number, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, wanted.count)(None))
    if given.llvm.element.width >= wanted.llvm.element.width:
        return builder.trunc(value, wanted.llvm)
    return (builder.sext if _is_signed(given) else builder.zext)(value, wanted.llvm)


def _is_signed(vector: _VectorType) -> bool:
    return bool(getattr(vector.lane, "signed", False))


def _define(function: Callable[..., Any], instruction: str) -> None:
    """Give vectors an operator. `instruction` is a method of LLVM's builder, or a comparison's symbol."""
    compares = not instruction[0].isalpha()

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, _keywords: Any) -> Any:
            vectors = {arg for arg in args if isinstance(arg, _VectorType)}
            if len(vectors) != 1:
                return None
            (vector,) = vectors
            result = _VectorType(types.boolean, vector.count) if compares else vector
            return result(*map(types.unliteral, args))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = next(arg for arg in signature.args if isinstance(arg, _VectorType))
        lanes = [_as(context, builder, *pair, vector) for pair in zip(args, signature.args, strict=True)]
        if compares:
            return (builder.icmp_signed if _is_signed(vector) else builder.icmp_unsigned)(instruction, *lanes)
        return getattr(builder, instruction)(*lanes)

    pairs = [(_VectorType, _VectorType), (_VectorType, types.Integer), (types.Integer, _VectorType)]
    for operands in [(_VectorType,)] if function is operator.invert else pairs:
        lower_builtin(function, *operands)(emit)


_INSTRUCTIONS: dict[Any, str] = {
    operator.add: "add",
    operator.sub: "sub",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "lshr",  # fills with zeros
    operator.invert: "not_",
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.ge: ">=",
}
for _function, _instruction in _INSTRUCTIONS.items():
    _define(_function, _instruction)
