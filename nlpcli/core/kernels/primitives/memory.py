"""A hint to the cache."""

from collections.abc import Callable
from typing import Any

from nlpcli.core.arrays import Array
from nlpcli.core.kernels.kernel import primitive


def _prefetch_instruction() -> Callable[..., Any]:
    from llvmlite import ir
    from numba import extending, types
    from numba.core import cgutils

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        prototype = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        instruction = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(instruction, [address, word(0), word(3), word(1)])  # to read, keep close, as data

    hint = extending.intrinsic(lambda _, array, index: (types.void(array, types.intp), emit))
    return lambda array, index: lambda array, index: hint(array, index)


@primitive(_prefetch_instruction)
def prefetch(array: Array, index: int) -> None:
    """Start bringing `array.flat[index]` into the cache. Any index is safe."""
