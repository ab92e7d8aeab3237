"""Threads that fetch frames beside the model, each on a CUDA stream of its own."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from torch import Tensor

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
            torch.cuda.set_stream(torch.cuda.Stream(self._device, priority=-1))

    def _run(self, request: Request) -> Tensor:
        frames = self._fetch(request).to(self._device)
        finish(frames)
        return frames


def finish(tensor: Tensor) -> None:
    """Sleep until this thread's work on `tensor` is done. Spinning would take a decoder's core."""
    if tensor.is_cuda:
        done = torch.cuda.Event(blocking=True)
        done.record()
        done.synchronize()
