"""Declaring kernels."""

import inspect
from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl


def kernel(function: Callable[..., None]) -> Any:
    """`triton.jit`, compiled once for all sizes so that a cold start takes seconds.

    Triton then knows nothing of a size, yet loads 16 bytes at a time only if it knows the channels
    to be a multiple of 8. So they are passed as `octets`, and multiplied by 8 in the kernel.
    """
    parameters = inspect.signature(function).parameters.values()
    sizes = [parameter.name for parameter in parameters if parameter.annotation is tl.int32]
    return triton.jit(function, do_not_specialize=sizes)
