"""The frame store for clips whose frames lie far apart: each is a JPEG of its own.

A decoder is fast only on many at once, so neighbouring requests are fetched in one bunch. A worker
collects their JPEGs, because a thread would queue for the interpreter's lock after every read.
"""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from spotting.sources.base import Request
from spotting.sources.lanes import Lanes
from spotting.sources.sheets import gather_sheets
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from spotting.video import Size
from spotting.video.workers import worker_pool

BUNCH_FRAMES = 256
BUNCH_PIXELS = 25_000_000
BUNCHES_AHEAD = 6

Fetching = list[tuple[Future[Tensor], list[int]]]  # each with the places of its requests


class _Gathering(NamedTuple):
    requests: list[Request]  # of one size
    ends: Future[list[int] | None]
    file: Path
    to_host: bool = False


class Singles(Store):
    def __init__(self, videos: Videos, folder: Path, quality: int) -> None:
        super().__init__(videos, folder, quality)
        self._stack, self._files = 1, itertools.count()
        self._scratch = Path(self._resources.enter_context(TemporaryDirectory(prefix="spotting")))
        self._gathering: set[Future[Any]] = set()
        self._resources.callback(lambda: wait(self._gathering.copy()))
        self._decoders = Lanes(videos.jpeg_threads, self.device, cast(Any, self._decode))
        self._resources.callback(self._decoders.close)

    def read(self, requests: Iterable[Request], ahead: int | None = None) -> Iterator[Tensor]:
        pending: deque[tuple[list[Request], Fetching]] = deque()
        try:
            for bunch in _bunches(requests):
                pending.append((bunch, self._start(bunch)))
                if len(pending) > BUNCHES_AHEAD:
                    yield from self._finish(*pending.popleft())
            while pending:
                yield from self._finish(*pending.popleft())
        finally:
            for future, _ in (each for _, fetching in pending for each in fetching):
                future.cancel()

    def _start(self, bunch: list[Request]) -> Fetching:
        fetching: Fetching = []
        sizes: dict[Size, list[int]] = defaultdict(list)
        for place, request in enumerate(bunch):
            if request.track in self._shelves:
                sizes[request.track.size].append(place)
            else:
                fetching.append((self._videos.submit(request), [place]))
        for places in sizes.values():
            requests, file = [bunch[n] for n in places], self._scratch / str(next(self._files))
            wanted = [self._shelves[each.track].wanted(each.frames) for each in requests]
            self._gathering.add(ends := worker_pool().submit(gather_sheets, wanted, file))
            ends.add_done_callback(self._gathering.discard)
            gathering: Any = _Gathering(requests, ends, file)
            fetching.append((self._decoders.submit(gathering), places))
        return fetching

    def _decode(self, gathering: _Gathering) -> Tensor:
        requests, ends = gathering.requests, gathering.ends.result()
        if ends is None:  # one by one, which mends what is damaged
            return torch.cat([self._fetch(request) for request in requests])
        data, track = np.fromfile(gathering.file, np.uint8), requests[0].track
        gathering.file.unlink()
        jpegs = [data[start:stop] for start, stop in itertools.pairwise([0, *ends])]
        sheets = self._videos.jpegs.decode(jpegs, self._shelves[track].sheet_size)
        return sheets[:, : track.size.height].contiguous()

    def _finish(self, bunch: list[Request], fetching: Fetching) -> list[Tensor]:
        frames: dict[int, Tensor] = {}
        for future, places in fetching:
            parts = self._take(future).split([len(bunch[place].frames) for place in places])
            frames.update(zip(places, parts, strict=True))
        return [frames[place] for place in range(len(bunch))]


def _bunches(requests: Iterable[Request]) -> Iterator[list[Request]]:
    bunch, frames, pixels = [], 0, 0
    for request in requests:
        count, (height, width) = len(request.frames), request.track.size
        bunch.append(request)
        frames, pixels = frames + count, pixels + count * height * width
        if frames >= BUNCH_FRAMES or pixels >= BUNCH_PIXELS:
            yield bunch
            bunch, frames, pixels = [], 0, 0
    if bunch:
        yield bunch
