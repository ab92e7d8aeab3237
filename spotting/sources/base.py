"""What is asked of a source, and how it reads ahead."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from spotting.sampling.tracks import Track
from spotting.video.clock import Integers

AHEAD_BYTES = 1 << 30
AHEAD_REQUESTS = 48

# A piece of a long read ends at the next keyframe once it has this much to decode or to return,
# and anywhere at twice the bytes.
PIECE_PIXELS = 80_000_000
PIECE_BYTES = 40_000_000


class Request(NamedTuple):
    track: Track
    frames: Integers  # of the source video, never falling

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return len(self.frames), *self.track.size, 3

    @property
    def bytes(self) -> int:
        return int(np.prod(self.shape))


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

    def read(self, requests: Iterable[Request]) -> Iterator[Tensor]:
        """The frames of each request in turn, while a bounded number of later ones are fetched."""
        pending: deque[Future[Tensor]] = deque()
        held = 0
        try:
            for request in requests:
                pending.append(self.submit(request))
                held += request.bytes
                while held > AHEAD_BYTES or len(pending) > AHEAD_REQUESTS:
                    frames = self._take(pending.popleft())
                    held -= frames.numel()
                    yield frames
            while pending:
                yield self._take(pending.popleft())
        finally:
            for future in pending:
                future.cancel()

    def _take(self, future: Future[Tensor]) -> Tensor:
        frames = future.result()
        if frames.is_cuda:  # or its memory could be reused while the reader's kernels still wait
            frames.record_stream(torch.cuda.current_stream(self.device))
        return frames


def pieces(track: Track, frames: Integers) -> list[Request]:
    """Cut a long read into requests that can be decoded side by side without repeating work."""
    keys = track.footage.keyframe_of(frames)
    enough_frames = PIECE_PIXELS // int(np.prod(track.footage.size))
    enough_steps = max(1, PIECE_BYTES // Request(track, frames[:1]).bytes)
    cuts = [0]
    while (start := cuts[-1]) < len(frames):
        enough = min(
            frames.searchsorted(frames[start] + enough_frames, "right"), start + enough_steps
        )
        cuts.append(
            min(int(keys.searchsorted(keys[enough - 1], "right")), start + 2 * enough_steps)
        )
    return [Request(track, piece) for piece in np.split(frames, cuts[1:-1])]
