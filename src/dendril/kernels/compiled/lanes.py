"""A Numba type for a vector of float64, so that loops over `lanes` compile to vectors."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import ConcreteTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from dendril.kernels import lanes
from dendril.kernels.compiled.target import target
from dendril.kernels.compiled.vectors import Value, Vectors

LANES = 2 * target().vector_bytes // 8  # two registers, so that their latencies overlap


class _LaneType(types.Type):
    def __init__(self, name: str, element: ir.Type) -> None:
        super().__init__(f"{name}x{LANES}")
        self.vector = ir.VectorType(element, LANES)


@register_model(_LaneType)
class _LaneModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lane_type: _LaneType) -> None:
        super().__init__(manager, lane_type, lane_type.vector)


_FLOATS, _BOOLS = _LaneType("float64", ir.DoubleType()), _LaneType("bool", ir.IntType(1))
_ROWS = types.CPointer(_FLOATS)


def as_rows(address: Any) -> lanes.Rows:
    """Compiled code only: the memory at an address that is aligned to a whole row."""
    raise NotImplementedError


def gather(address: Any, stride: int) -> lanes.Lanes:
    """Compiled code only: a number for each lane, `stride` bytes apart."""
    raise NotImplementedError


def _define(function: Any, emit: Callable[..., Value], result: Any, *overloads: Any) -> None:
    """Teach Numba `function`. `emit` takes the builder and the arguments, numbers as vectors."""
    cases = [signature(result, *arguments) for arguments in overloads]
    infer_global(function)(type("Template", (ConcreteTemplate,), {"cases": cases}))

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Value:
        splat = Vectors(builder, "float64", LANES).splat
        pairs = zip(call.args, values, strict=True)
        return emit(builder, *(splat(v) if kind == types.float64 else v for kind, v in pairs))

    for arguments in overloads:
        lower_builtin(function, *arguments)(lower)


def _absolute(builder: Any, x: Value) -> Value:
    return Vectors(builder, "float64", LANES).absolute(x)


def _any_lane(builder: Any, mask: Value) -> Value:
    return Vectors(builder, "float64", LANES).any(mask)


def _gather(builder: Any, address: Value, stride: Value) -> Value:
    return Vectors(builder, "float64", LANES).gather(address, stride)


def _comparison(symbol: str) -> Callable[..., Value]:
    return lambda builder, x, y: builder.fcmp_ordered(symbol, x, y)


_Builder = ir.IRBuilder
_PAIRS = (_FLOATS, _FLOATS), (_FLOATS, types.float64)
_define(operator.add, _Builder.fadd, _FLOATS, *_PAIRS)
_define(operator.sub, _Builder.fsub, _FLOATS, *_PAIRS)
_define(operator.mul, _Builder.fmul, _FLOATS, *_PAIRS)
_define(operator.truediv, _Builder.fdiv, _FLOATS, *_PAIRS)
_define(operator.lt, _comparison("<"), _BOOLS, *_PAIRS)
_define(operator.le, _comparison("<="), _BOOLS, *_PAIRS)
_define(operator.gt, _comparison(">"), _BOOLS, *_PAIRS)
_define(operator.ge, _comparison(">="), _BOOLS, *_PAIRS)
_define(operator.and_, _Builder.and_, _BOOLS, (_BOOLS, _BOOLS))
_define(operator.or_, _Builder.or_, _BOOLS, (_BOOLS, _BOOLS))
_define(operator.invert, _Builder.not_, _BOOLS, (_BOOLS,))
_define(abs, _absolute, _FLOATS, (_FLOATS,))
_define(lanes.where, _Builder.select, _FLOATS, (_BOOLS, _FLOATS, _FLOATS))
_define(lanes.any_lane, _any_lane, types.boolean, (_BOOLS,))
_define(lanes.rows_from, lambda b, rows, at: b.gep(rows, [at]), _ROWS, (_ROWS, types.intp))
_define(as_rows, lambda b, at: b.inttoptr(at, _FLOATS.vector.as_pointer()), _ROWS, (types.int64,))
_define(operator.ne, lambda b, x, y: b.fcmp_unordered("!=", x, y), _BOOLS, *_PAIRS)
_define(lanes.spread, lambda _, vector: vector, _FLOATS, (types.float64,))
_define(gather, _gather, _FLOATS, (types.int64, types.int64))
