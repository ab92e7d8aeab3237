"""A data set that is small enough stays on the GPU, decoded."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from spotting.sampling.tracks import Track
from spotting.sources.base import Request, Source
from spotting.video.clock import Integers

SHARE_OF_CARD = 1 / 20


class Resident(Source):
    """Serves the tracks that it holds, and passes any other on to `source`."""

    def __init__(self, source: Source, gib: float | None) -> None:
        super().__init__(source.device)
        self._source, self._gib = source, gib
        self._held: dict[Track, Tensor] = {}
        self._resources.callback(self._held.clear)

    def keep(self, tracks: Sequence[Track]) -> None:
        """All of them if they fit, and else none."""
        self._source.keep(tracks)
        if sum(Request(track, track.timeline.frames).bytes for track in tracks) > self._room():
            return
        plans = [self._source.pieces(track, track.timeline.frames) for track in tracks]
        stream = self._source.read(piece for plan in plans for piece in plan)
        for track, plan in zip(tracks, plans, strict=True):
            self._held[track] = torch.cat(list(islice(stream, len(plan))))

    def read(self, requests: Iterable[Request], ahead: int | None = None) -> Iterator[Tensor]:
        return super().read(requests, ahead) if self._held else self._source.read(requests, ahead)

    def submit(self, request: Request) -> Future[Tensor]:
        if (held := self._held.get(request.track)) is None:
            return self._source.submit(request)
        rows = request.track.timeline.frames.searchsorted(request.frames)
        ready: Future[Tensor] = Future()
        ready.set_result(held[rows[0] : rows[-1] + 1] if (np.diff(rows) == 1).all() else held[rows])
        return ready

    def pieces(self, track: Track, frames: Integers) -> list[Request]:
        if track in self._held:
            return [Request(track, frames)]
        return self._source.pieces(track, frames)

    def _room(self) -> float:
        if self._gib is not None:
            return self._gib * 2**30
        if self.device.type != "cuda":
            return 0  # decoding is nothing beside the model
        return SHARE_OF_CARD * torch.cuda.get_device_properties(self.device).total_memory
