"""Explicit 64-byte vectors for kernels.

LLVM will not keep several accumulators in registers across a loop that it vectorises itself.
With these it does, and it lowers them to whatever the processor has (AVX-512, AVX2, NEON).
Vectors support ``+ - * / &``, ``min`` and ``max``. Positions count elements of the flattened,
C-contiguous array and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

VECTOR_BYTES = 64


class Vector(types.Type):
    """The Numba type of one vector of numbers."""

    def __init__(self, element: Any) -> None:
        self.element = element
        self.lanes = VECTOR_BYTES * 8 // element.bitwidth
        super().__init__(name=f"Vector({element})")


class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


register_model(Vector)(_VectorModel)


def _instruction(define: Callable[..., Any]) -> Any:
    return intrinsic(define)


def _address(context: Any, builder: Any, array_type: Any, array: Any, position: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


@_instruction
def load(_: Any, array: Any, position: Any) -> Any:
    """Read the vector that starts at a position."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return Vector(array.dtype)(array, types.intp), emit


@_instruction
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    """Write a vector from a position on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, Vector(array.dtype)), emit


@_instruction
def spread(_: Any, number: Any) -> Any:
    """Return a vector with the number in every lane."""
    result = Vector(number)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(result), ir.Undefined)
        first = builder.insert_element(empty, args[0], ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), result.lanes), None)
        return builder.shuffle_vector(first, empty, everywhere)

    return result(number), emit


@_instruction
def popcount(_: Any, words: Any) -> Any:
    """Count the set bits of a 64-bit word, or of each lane of a vector of them."""
    name = "llvm.ctpop.v8i64" if isinstance(words, Vector) else "llvm.ctpop.i64"

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)

    return words(words), emit


@_instruction
def equal_bits(_: Any, left: Any, right: Any) -> Any:
    """Compare two vectors of integers; return a word with one set bit for each equal lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.icmp_unsigned("==", *args), ir.IntType(left.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), emit


@_instruction
def less_bits(_: Any, left: Any, right: Any) -> Any:
    """Compare two vectors of floats; return a word with a set bit where the left is less."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(left.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), emit


def _across_lanes(combine: Callable[..., Any], vector: Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole, lanes = args[0], vector.lanes
        for step in range(lanes.bit_length() - 1):
            partners = [lane ^ (1 << step) for lane in range(lanes)]
            swap = ir.Constant(ir.VectorType(ir.IntType(32), lanes), partners)
            whole = combine(builder, whole, builder.shuffle_vector(whole, whole, swap))
        return builder.extract_element(whole, ir.IntType(32)(0))

    return vector.element(vector), emit


@_instruction
def largest(_: Any, vector: Any) -> Any:
    """Return the largest lane of a vector of floats."""
    return _across_lanes(_pick(_Builder.fcmp_ordered, ">"), vector)


@_instruction
def lane_sum(_: Any, vector: Any) -> Any:
    """Add up the lanes of a vector of floats."""
    return _across_lanes(_Builder.fadd, vector)


def _define(function: Any, on_floats: Callable[..., Any], on_integers: Callable[..., Any]) -> None:
    def infer(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Vector) and left == right else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floating = isinstance(signature.return_type.element, types.Float)
        return (on_floats if floating else on_integers)(builder, *args)

    type_callable(function)(infer)
    lower_builtin(function, Vector, Vector)(emit)


def _pick(comparison: Callable[..., Any], sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(comparison(builder, sign, a, b), a, b)


_Builder = ir.IRBuilder
_define(operator.add, _Builder.fadd, _Builder.add)
_define(operator.sub, _Builder.fsub, _Builder.sub)
_define(operator.mul, _Builder.fmul, _Builder.mul)
_define(operator.truediv, _Builder.fdiv, _Builder.sdiv)
_define(operator.and_, _Builder.and_, _Builder.and_)
_define(min, _pick(_Builder.fcmp_ordered, "<"), _pick(_Builder.icmp_signed, "<"))
_define(max, _pick(_Builder.fcmp_ordered, ">"), _pick(_Builder.icmp_signed, ">"))
