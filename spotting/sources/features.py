"""Rows of features in place of frames."""

from concurrent.futures import Future
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from spotting.errors import SpottingError
from spotting.sampling.tracks import Track
from spotting.sources.base import Request, Source
from spotting.sources.lanes import Lanes
from spotting.video.clock import Integers

THREADS, OPEN_FILES = 4, 128


class Features(Source):
    """Gives float32 [frames, features]."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self._mapped = lru_cache(OPEN_FILES)(partial(np.load, mmap_mode="r"))
        self._resources.callback(self._mapped.cache_clear)
        self._lanes = Lanes(THREADS, device, self._rows)
        self._resources.callback(self._lanes.close)

    def submit(self, request: Request) -> Future[Tensor]:
        return self._lanes.submit(request)

    def pieces(self, track: Track, frames: Integers) -> list[Request]:
        return [Request(track, frames)]

    def _rows(self, request: Request) -> Tensor:
        rows = request.track.timeline.picks.searchsorted(request.frames)
        features = self._mapped(path := request.track.footage.path)[rows].astype(np.float32)
        if not (finite := np.isfinite(features).all(1)).all():
            raise SpottingError(f"Row {rows[finite.argmin()]} of {path} is not finite")
        return torch.from_numpy(features)
