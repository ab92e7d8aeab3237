"""Threads that fetch frames beside the model, on a CUDA stream of higher priority."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from torch import Tensor

from spotting.devices import shared_stream
from spotting.sources.base import Request


class Lanes:
    def __init__(self, count: int, device: torch.device, fetch: Callable[[Request], Tensor]):
        self._device, self._fetch = device, fetch
        self._threads = ThreadPoolExecutor(count, initializer=self._take_stream)

    def submit(self, request: Request) -> Future[Tensor]:
        return self._threads.submit(self._run, request)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _take_stream(self) -> None:
        if self._device.type == "cuda":
            torch.cuda.set_device(self._device)
            torch.cuda.set_stream(shared_stream(self._device, priority=-1))

    def _run(self, request: Request) -> Tensor:
        frames = self._fetch(request).to("cpu" if request.to_host else self._device)
        _finish(frames)
        return frames


def _finish(tensor: Tensor) -> None:
    """Sleep until this thread's work on `tensor` is done. Spinning would take a decoder's core."""
    if tensor.is_cuda:
        done = torch.cuda.Event(blocking=True)
        done.record()
        done.synchronize()
