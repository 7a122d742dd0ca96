"""Adding a few neighbouring numbers in one instruction, which Numba's loops do not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from skfeatnn._jit import watch

watch(__file__)


def lane_adder(n_lanes: int) -> Callable[..., None]:
    """Return a function for kernels that adds `factor * source[start:]` to `out[at:]`.

    It covers `n_lanes` entries of two float32 arrays in C order, read as if flat. The
    plain body runs only with the JIT off.
    """

    def add(out: Any, at: int, source: Any, start: int, factor: Any) -> None:
        out.flat[at : at + n_lanes] += factor * source.flat[start : start + n_lanes]

    vector = ir.VectorType(ir.FloatType(), n_lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def pointer(index: int) -> Any:
            array = context.make_array(signature.args[index])
            data = array(context, builder, arguments[index]).data
            first = builder.gep(data, [arguments[index + 1]])
            return builder.bitcast(first, vector.as_pointer())

        factors = ir.Constant(vector, ir.Undefined)
        for lane in map(ir.IntType(32), range(n_lanes)):
            factors = builder.insert_element(factors, arguments[4], lane)
        out, fused = pointer(0), ["contract"]
        term = builder.fmul(builder.load(pointer(2), align=4), factors, flags=fused)
        total = builder.fadd(builder.load(out, align=4), term, flags=fused)
        builder.store(total, out, align=4)

    @intrinsic
    def compiled(_, out, at, source, start, factor):  # type: ignore[no-untyped-def]
        return types.void(out, types.intp, source, types.intp, types.float32), emit

    @overload(add, inline="always")
    def _(out, at, source, start, factor):  # type: ignore[no-untyped-def]
        return lambda out, at, source, start, factor: compiled(
            out, at, source, start, factor
        )

    return add
