"""Declaring kernels, and compiling them side by side."""

import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

import torch
import triton
import triton.language as tl

from spotting.video.workers import cores

_noting: ContextVar[Callable[..., None] | None] = ContextVar("noting", default=None)


class Kernel:
    """`triton.jit`, compiled once for all sizes so that a cold start takes seconds.

    Triton then knows nothing of a size, yet loads 16 bytes at a time only if it knows the channels
    to be a multiple of 8. So they are passed as `octets`, and multiplied by 8 in the kernel.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.name, self._signature = function.__name__, inspect.signature(function)
        parameters = self._signature.parameters.values()
        self._sizes = [each.name for each in parameters if each.annotation is tl.int32]
        self.jit = triton.jit(function, do_not_specialize=self._sizes)

    def __getitem__(self, grid: tuple[int, ...]) -> Callable[..., None]:
        if (note := _noting.get()) is None:
            return self.jit[grid]
        return lambda *arguments, **named: note(self, self._variant(arguments, named))

    def _variant(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> frozenset[Any]:
        """A launch's arguments, without what makes no difference to the code."""
        given = dict(zip(self._signature.parameters, arguments, strict=False)) | named
        given |= dict.fromkeys(self._sizes, 0)
        given |= {name: 0.0 for name, value in given.items() if isinstance(value, float)}
        return frozenset((name, getattr(value, "dtype", value)) for name, value in given.items())


def compile_for(work: Callable[[], object], device: torch.device) -> None:
    """Go through `work` without running its kernels, and compile each in a thread.

    All that it computes is garbage. A kernel that fails here does so again when it is launched.
    """
    noted: set[tuple[Kernel, frozenset[Any]]] = set()

    def note(kernel: Kernel, variant: frozenset[Any]) -> None:
        if (kernel, variant) not in noted:
            noted.add((kernel, variant))
            mocks = {name: triton.MockTensor.wrap_dtype(value) for name, value in variant}
            threads.submit(kernel.jit.warmup, grid=(1,), **mocks)

    card = device.index if device.type == "cuda" else -1
    with (
        ThreadPoolExecutor(cores(), initializer=torch.cuda.set_device, initargs=(card,)) as threads,
        torch.autograd.set_multithreading_enabled(False),  # so that gradients are noted too
    ):
        token = _noting.set(note)
        try:
            work()
        finally:
            _noting.reset(token)
