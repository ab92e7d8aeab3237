"""What is asked of a source, and how it reads ahead."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import NamedTuple, Self

import torch
from torch import Tensor

from spotting.sampling.tracks import Track
from spotting.video.clock import Integers
from spotting.video.workers import cores

AHEAD_BYTES = 1 << 31


class Request(NamedTuple):
    track: Track
    frames: Integers  # of the source video, never falling
    on_card: bool | None = None  # whether NVDEC is to decode it, if that has been settled
    to_host: bool = False  # for frames that the device has no use for

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return len(self.frames), *self.track.size, 3

    @property
    def bytes(self) -> int:
        return math.prod(self.shape)


class Source(ABC):
    """A context manager: leaving it ends its threads and deletes its temporary files."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @abstractmethod
    def submit(self, request: Request) -> Future[Tensor]:
        """Start fetching uint8 RGB of `request.shape` onto the device."""

    @abstractmethod
    def pieces(self, track: Track, frames: Integers) -> list[Request]:
        """A long read, in the parts in which this source fetches it fastest."""

    def keep(self, tracks: Sequence[Track]) -> None:  # noqa: B027, as most need do nothing
        """Get ready to read these many times."""

    def read(self, requests: Iterable[Request], ahead: int | None = None) -> Iterator[Tensor]:
        """The frames of each request in turn, while later ones are fetched: `ahead` at most."""
        pending: deque[tuple[Future[Tensor], int]] = deque()
        held, ahead = 0, ahead or 6 * cores()
        try:
            for request in requests:
                pending.append((self.submit(request), request.bytes))
                held += request.bytes
                while held > AHEAD_BYTES or len(pending) > ahead:
                    future, size = pending.popleft()
                    held -= size
                    yield self._take(future)
            while pending:
                yield self._take(pending.popleft()[0])
        finally:
            for future, _ in pending:
                future.cancel()

    def _take(self, future: Future[Tensor]) -> Tensor:
        frames = future.result()
        if frames.is_cuda:  # or its memory could be reused while the reader's kernels still wait
            frames.record_stream(torch.cuda.current_stream(self.device))
        return frames
