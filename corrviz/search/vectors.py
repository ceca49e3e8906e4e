"""512-bit vectors and hardware popcount for the kernels.

LLVM maps these to whatever the processor has (AVX-512, AVX2, NEON). Its own loop vectoriser is
no substitute: it leaves loops of a few dozen words, which is most tables, to scalar code.
"""

import math
import operator
from collections.abc import Callable
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model
from numpy.typing import NDArray

from corrviz.search.compiling import INLINED

WORDS = 8  # 64-bit words in a vector

# Callers do not pass an intrinsic's first argument, which type checkers cannot know.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


def aligned(*shape: int, dtype: type = np.int64) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -addressof(c_char.from_buffer(raw.data)) % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        element = ir.DoubleType() if dtype == types.float64 else ir.IntType(dtype.bitwidth)
        self.llvm = ir.VectorType(element, 512 // dtype.bitwidth)
        super().__init__(name=f"Vector({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    """Call the LLVM intrinsic `name` for the type of the first value."""
    kind = values[0].type
    suffix = f"v{kind.count}{kind.element}" if isinstance(kind, ir.VectorType) else str(kind)
    signature = ir.FunctionType(returns, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _Vector(array.dtype).llvm.as_pointer())


@intrinsic
def load(typing: Any, array: Any, position: Any) -> Any:
    """Read a vector at a flat position of a C-contiguous array. Bounds are not checked."""
    vector = _Vector(array.dtype)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=1, typ=vector.llvm)

    return vector(array, types.int64), build


@intrinsic
def store(typing: Any, array: Any, position: Any, vector: Any) -> Any:
    """Write a vector at a flat position of a C-contiguous array. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=1)

    return types.void(array, types.int64, _Vector(array.dtype)), build


@intrinsic
def splat(typing: Any, like: Any, value: Any) -> Any:
    """Repeat a number across a vector of the element type of the array `like`."""
    vector = _Vector(like.dtype)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = ir.Constant(vector.llvm, ir.Undefined)
        first = builder.insert_element(empty, values[1], ir.IntType(32)(0))
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), vector.llvm.count), None)
        return builder.shuffle_vector(first, empty, zeros)

    return vector(like, like.dtype), build


@intrinsic
def keep(typing: Any, vector: Any, flags: Any) -> Any:
    """Zero each element unless the bit of `flags` at its position is set."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        low = builder.trunc(values[1], ir.IntType(vector.llvm.count))
        mask = builder.bitcast(low, ir.VectorType(ir.IntType(1), vector.llvm.count))
        return builder.select(mask, values[0], ir.Constant(vector.llvm, None))

    return vector(vector, types.int64), build


@intrinsic
def popcount(typing: Any, value: Any) -> Any:
    """Count the set bits of a word, or of each word of a vector."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "ctpop", values[0].type, values[0])

    return value(value), build


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """Return the position of the lowest set bit."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "cttz", values[0].type, values[0], cgutils.false_bit)

    return word(word), build


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """Add up a vector."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if vector.dtype != types.float64:
            return _call(builder, "vector.reduce.add", vector.llvm.element, values[0])
        # In one fixed order, so that every processor rounds alike.
        parts = [builder.extract_element(values[0], ir.IntType(32)(at)) for at in range(WORDS)]
        while len(parts) > 1:
            parts = [*parts[2:], builder.fadd(*parts[:2])]
        return parts[0]

    return vector.dtype(vector), build


@intrinsic
def size_of(typing: Any, vector: Any) -> Any:
    """Return each element's absolute value."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "abs", vector.llvm, values[0], cgutils.false_bit)

    return vector(vector), build


@intrinsic
def larger(typing: Any, left: Any, right: Any) -> Any:
    """Return the larger of each two elements."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "smax", left.llvm, *values)

    return left(left, left), build


@intrinsic
def any_reaches(typing: Any, vector: Any, limits: Any) -> Any:
    """Tell whether any element's absolute value is at least its limit."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sizes = _call(builder, "abs", vector.llvm, values[0], cgutils.false_bit)
        flags = builder.icmp_signed(">=", sizes, values[1])
        packed = builder.bitcast(flags, ir.IntType(vector.llvm.count))
        return builder.icmp_unsigned("!=", packed, packed.type(0))

    return types.boolean(vector, vector), build


def _define(python_operator: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, "f" * (left.dtype == types.float64) + instruction)(*values)

        return left(left, right), build

    @overload(python_operator, jit_options=INLINED, strict=False)
    def on_vectors(left: Any, right: Any) -> Any:
        if isinstance(left, _Vector) and left == right:
            return lambda left, right: apply(left, right)
        return None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
_define(operator.and_, "and_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")  # fills with zeros, unlike that of integers
