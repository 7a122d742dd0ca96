"""Matrix products for small layers, where BLAS spends its time packing operands.

Numba's loops do not keep a tile of sums in registers, so the innermost loop is written
as LLVM vector code, which LLVM lowers for whatever processor it runs on.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from skfeatnn._jit import helper

# Training is in single precision, and L-BFGS in double.
Array = NDArray[Any]

# Six rows of two vectors take 12 of the 16 registers that AVX2 has.
_ROWS = 6
_VECTOR_BYTES = 64 if binding.get_host_cpu_features().get("avx512f") else 32


class Shape(NamedTuple):
    """The product of `a`, of `m` by `k`, and `b`, of `k` by `n`, in C order or flat.

    Entry (i, j) is read at `a.flat[i * a_row + j * a_column]`, which can transpose `a`.
    """

    m: int
    k: int
    n: int
    a_row: int
    a_column: int


@helper
def multiply(a: Array, b: Array, first: Array, out: Array, shape: Shape) -> None:
    """Set each row of `out` to `first` plus that row of `a` times `b`."""
    lanes = _VECTOR_BYTES // a.itemsize
    column: Any = np.intp(0)
    while column < shape.n:
        width = (
            2 * lanes if column + 2 * lanes <= shape.n else min(lanes, shape.n - column)
        )
        for row in range(0, shape.m, _ROWS):
            _tile(a, b, first, out, shape, row, column, width)
        column += width


def _tile(
    a: Array,
    b: Array,
    first: Array,
    out: Array,
    shape: Shape,
    row: int,
    column: int,
    width: int,
) -> None:
    """Define what `_emit_tile` compiles. This body runs only with the JIT off."""
    m, k, n, a_row, a_column = shape
    columns = np.arange(column, column + width)
    of_b = b.flat[: k * n].reshape(k, n)[:, columns]
    for i in range(row, min(row + _ROWS, m)):
        factors = a.flat[i * a_row + a_column * np.arange(k)]
        out.flat[i * n + columns] = first[columns] + factors @ of_b


@overload(_tile)
def _compiled_tile(a, b, first, out, shape, row, column, width):  # type: ignore[no-untyped-def]
    return lambda a, b, first, out, shape, row, column, width: _tile_intrinsic(
        a, b, first, out, shape, row, column, width
    )


@intrinsic
def _tile_intrinsic(_, a, b, first, out, shape, row, column, width):  # type: ignore[no-untyped-def]
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = [
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[:4], arguments[:4], strict=True)
        ]
        sizes = [*cgutils.unpack_tuple(builder, arguments[4]), *arguments[5:]]
        scalar = context.get_value_type(a.dtype)
        lanes = 8 * _VECTOR_BYTES // a.dtype.bitwidth
        is_wide = builder.icmp_signed(">", sizes[-1], sizes[-1].type(lanes))
        with builder.if_else(is_wide) as (wide, narrow):
            with wide:
                _emit_tile(
                    builder, ir.VectorType(scalar, 2 * lanes), False, pointers, sizes
                )
            with narrow:
                _emit_tile(builder, ir.VectorType(scalar, lanes), True, pointers, sizes)

    return types.void(a, b, first, out, shape, *[types.intp] * 3), emit


def _emit_tile(
    builder: Any, vector: Any, is_masked: bool, pointers: list[Any], sizes: list[Any]
) -> None:
    a, b, first, out = pointers
    m, k, n, a_row, a_column, row, column, width = sizes
    vectors = _Vectors(builder, vector, width if is_masked else None)
    # Past the last row, the tile computes that row again.
    last = builder.sub(m, m.type(1))
    rows = [builder.add(row, row.type(offset)) for offset in range(_ROWS)]
    rows = [builder.select(builder.icmp_signed("<", i, m), i, last) for i in rows]
    start = vectors.load(builder.gep(first, [column]))
    sums = [cgutils.alloca_once_value(builder, start) for _ in rows]
    with cgutils.for_range(builder, k) as loop:
        at = builder.add(builder.mul(loop.index, n), column)
        of_b = vectors.load(builder.gep(b, [at]))
        for i, total in zip(rows, sums, strict=True):
            at = builder.add(builder.mul(i, a_row), builder.mul(loop.index, a_column))
            of_a = vectors.repeat(builder.load(builder.gep(a, [at])))
            term = builder.fmul(of_a, of_b, flags=["contract"])
            builder.store(
                builder.fadd(builder.load(total), term, flags=["contract"]), total
            )
    for i, total in zip(rows, sums, strict=True):
        at = builder.add(builder.mul(i, n), column)
        vectors.store(builder.load(total), builder.gep(out, [at]))


class _Vectors:
    """Emits loads and stores of one vector type, or of only its first `width` lanes."""

    def __init__(self, builder: Any, vector: Any, width: Any) -> None:
        self.builder, self.vector, self.mask = builder, vector, None
        if width is not None:
            widths = self.repeat(builder.trunc(width, ir.IntType(32)))
            lanes = ir.Constant(widths.type, list(range(vector.count)))
            self.mask = builder.icmp_signed("<", lanes, widths)

    def repeat(self, scalar: Any) -> Any:
        empty = ir.Constant(ir.VectorType(scalar.type, self.vector.count), ir.Undefined)
        single = self.builder.insert_element(empty, scalar, ir.IntType(32)(0))
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), self.vector.count), None)
        return self.builder.shuffle_vector(single, empty, zeros)

    def load(self, pointer: Any) -> Any:
        pointer = self.builder.bitcast(pointer, self.vector.as_pointer())
        if self.mask is None:
            return self.builder.load(pointer, align=4)
        arguments = [
            pointer,
            ir.IntType(32)(4),
            self.mask,
            ir.Constant(self.vector, None),
        ]
        return self._call("load", self.vector, arguments)

    def store(self, value: Any, pointer: Any) -> None:
        pointer = self.builder.bitcast(pointer, self.vector.as_pointer())
        if self.mask is None:
            self.builder.store(value, pointer, align=4)
        else:
            self._call(
                "store", ir.VoidType(), [value, pointer, ir.IntType(32)(4), self.mask]
            )

    def _call(self, verb: str, result: Any, arguments: list[Any]) -> Any:
        lanes, scalar = self.vector.count, self.vector.element.intrinsic_name
        name = f"llvm.masked.{verb}.v{lanes}{scalar}.p0"
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)


@helper
def matrix_at(flat: Array, at: int, n_rows: int, n_columns: int) -> Array:
    """View a part of a flat array as a matrix."""
    return flat[at : at + n_rows * n_columns].reshape(n_rows, n_columns)
