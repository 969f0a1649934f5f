"""Vectors of floats that stay in the processor's registers, for loops that LLVM does not vectorise well.

Inside a kernel they add, subtract and multiply with each other, and with single numbers. Their length is a
constant: LLVM splits one that is wider than the processor's. Nothing here checks a bound.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_intrinsic: Any = intrinsic(prefer_literal=True)  # its hints keep a first parameter, which callers never pass
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"texseg_lanes({dtype}, {count})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(order)), order))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """A single number goes to every lane."""
    vector = context.get_value_type(wanted)
    if isinstance(given, _Lanes):
        return value if given == wanted else builder.fpext(value, vector)
    first = builder.insert_element(vector(None), context.cast(builder, value, given, wanted.dtype), _INDEX(0))
    return _shuffle(builder, first, [0] * wanted.count)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _lanewise(kind: Any, operands: tuple[Any, ...], operation: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return operation(builder, *(_as_lanes(context, builder, *pair, kind) for pair in pairs))

    return kind(*operands), emit


@_intrinsic
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """``count`` values of a contiguous array, from a flat index."""
    kind = _Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], context.get_value_type(kind))
        return builder.load(address, align=4)

    return kind(array, types.intp, count), emit


@_intrinsic
def strided(_: Any, array: Any, index: Any, step: Any, count: Any) -> Any:
    """The same, with the values ``step`` apart."""
    kind = _Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, at = context.get_value_type(kind)(None), values[1]
        for lane in range(kind.count):
            value = builder.load(_address(context, builder, array, values[0], at, vector.type.element))
            vector, at = builder.insert_element(vector, value, _INDEX(lane)), builder.add(at, values[2])
        return vector

    return kind(array, types.intp, types.intp, count), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Into an array of the lanes' type, or of int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = values[2]
        if array.dtype == types.int32:
            vector = builder.fptosi(vector, ir.VectorType(_INDEX, lanes.count))
        builder.store(vector, _address(context, builder, array, values[0], values[1], vector.type), align=4)

    fits = array.dtype in (lanes.dtype, types.int32)
    return (types.void(array, types.intp, lanes), emit) if fits else None


@_intrinsic
def spread(_: Any, value: Any, count: Any) -> Any:
    """One value in ``count`` lanes of float32."""
    kind = _Lanes(types.float32, count.literal_value)
    return kind(value, count), lambda context, builder, _, values: _as_lanes(
        context, builder, values[0], value, kind
    )


@_intrinsic
def widened(_: Any, lanes: Any) -> Any:
    """As float64."""
    return _lanewise(_Lanes(types.float64, lanes.count), (lanes,), lambda _, vector: vector)


@_intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(a, (a, b), _smaller)


@_intrinsic
def where_less(_: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    def choose(builder: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), if_less, otherwise)

    return _lanewise(a, (a, b, if_less, otherwise), choose)


@_intrinsic
def root(_: Any, lanes: Any) -> Any:
    def call(builder: Any, vector: Any) -> Any:
        name, kind = f"llvm.sqrt.v{lanes.count}f{lanes.dtype.bitwidth}", vector.type
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name)
        return builder.call(function, [vector])

    return _lanewise(lanes, (lanes,), call)


def _folded(lanes: Any, operation: Callable[..., Any]) -> Any:
    """An intrinsic that makes one number of all the lanes, whose count is a power of two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (vector,) = values
        for bit in reversed(range(lanes.count.bit_length() - 1)):
            swapped = _shuffle(builder, vector, [lane ^ (1 << bit) for lane in range(lanes.count)])
            vector = operation(builder, vector, swapped)
        return builder.extract_element(vector, _INDEX(0))

    return lanes.dtype(lanes), emit


@_intrinsic
def least(_: Any, lanes: Any) -> Any:
    return _folded(lanes, _smaller)


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    return _folded(lanes, ir.IRBuilder.fadd)


def _define(symbol: Any, instruction: Callable[..., Any]) -> None:
    """The left operand is lanes, and sets the type of the result."""
    type_callable(symbol)(lambda _: lambda a, b: a if isinstance(a, _Lanes) else None)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(signature.return_type, signature.args, instruction)[1](
            context, builder, signature, values
        )

    for right in (_Lanes, types.Number):
        lower_builtin(symbol, _Lanes, right)(emit)


for _symbol in (operator.add, operator.iadd):
    _define(_symbol, ir.IRBuilder.fadd)
for _symbol in (operator.sub, operator.isub):
    _define(_symbol, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
