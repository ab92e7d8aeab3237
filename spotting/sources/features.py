"""Rows of features in place of frames."""

from concurrent.futures import Future
from typing import cast

import numpy as np
import torch
from torch import Tensor

from spotting.sampling.tracks import Track
from spotting.sources.base import Request, Source
from spotting.sources.lanes import Lanes
from spotting.video.clock import Integers

THREADS = 4


class Features(Source):
    """Gives float32 [frames, features]."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self._lanes = Lanes(THREADS, device, _rows)
        self._resources.callback(self._lanes.close)

    def submit(self, request: Request) -> Future[Tensor]:
        return self._lanes.submit(request)

    def pieces(self, track: Track, frames: Integers) -> list[Request]:
        return [Request(track, frames)]


def _rows(request: Request) -> Tensor:
    array = cast(np.memmap, np.load(request.track.footage.path, mmap_mode="r"))
    rows = request.track.timeline.picks.searchsorted(request.frames)
    return torch.from_numpy(array[rows].astype(np.float32))
