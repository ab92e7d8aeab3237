"""The frame store: each video is decoded once, and kept as JPEGs at the size it is trained at.

A clip read from video costs every frame that it spans, and those back to a keyframe. At every
12th frame that is too slow to feed a GPU, however many decoders it has.
"""

import logging
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from filelock import FileLock, Timeout
from torch import Tensor
from tqdm import tqdm

from spotting.errors import SpottingError
from spotting.sampling.tracks import Track
from spotting.sources.base import Request, Source
from spotting.sources.lanes import Lanes
from spotting.sources.pieces import pieces
from spotting.sources.shelf import Shelf
from spotting.sources.videos import Videos
from spotting.video import Video
from spotting.video.clock import Integers

log = logging.getLogger(__name__)

BYTES_PER_PIXEL = 0.3  # broadcast sport at quality 90, rounded up
STACK = 17  # frames in a sheet where DALI decodes: a clip of 100 spans 7, one for each engine


class Store(Source):
    """Serves the tracks that it was told to `keep`, and passes any other on to `videos`."""

    def __init__(self, videos: Videos, folder: Path, quality: int) -> None:
        super().__init__(videos.device)
        self._videos, self._folder, self._quality = videos, folder, quality
        self._stack = STACK if videos.uses_dali else 1
        self._shelves: dict[Track, Shelf] = {}
        self._encoders = self._resources.enter_context(ThreadPoolExecutor(videos.workers))
        self._lanes = Lanes(videos.jpeg_threads, self.device, self._fetch)
        self._resources.callback(self._lanes.close)

    def keep(self, tracks: Sequence[Track]) -> None:
        """Fill the store with what it lacks of `tracks`. Frame folders are JPEGs already."""
        for track in tracks:
            if isinstance(track.footage, Video):
                self._shelves[track] = Shelf(self._folder, track, self._quality, self._stack)
        missing = [shelf for shelf in self._shelves.values() if not shelf.path.exists()]
        if not missing:
            return
        self._check_room(missing)
        total = sum(len(shelf.track.timeline.frames) for shelf in missing)
        log.info(f"Storing {total:,} frames of {len(missing)} videos in {self._folder}")
        with tqdm(total=total, desc="Filling the store", unit="frame", disable=None) as progress:
            # First whatever no other job is filling, then wait for the rest.
            self._fill(missing, progress, wait=False)
            for shelf in missing:
                self._fill([shelf], progress, wait=True)

    def submit(self, request: Request) -> Future[Tensor]:
        return (self._lanes if request.track in self._shelves else self._videos).submit(request)

    def pieces(self, track: Track, frames: Integers) -> list[Request]:
        return (pieces if track in self._shelves else self._videos.pieces)(track, frames)

    def _everything(self, shelf: Shelf) -> list[Request]:
        parts = self._videos.pieces(shelf.track, shelf.track.timeline.frames)
        return [part._replace(to_host=True) for part in parts]

    def _fetch(self, request: Request) -> Tensor:
        shelf = self._shelves[request.track]
        sheets = shelf.read(request.frames)
        if sheets is None:
            with self._lock(shelf):
                if shelf.read(request.frames) is None:  # another thread may have mended it
                    log.info(f"Storing {shelf.track.name!r} again: its file was gone or damaged")
                    shelf.write(self._encoded(shelf, self._videos.read(self._everything(shelf))))
                sheets = shelf.read(request.frames)
        if sheets is None:
            raise SpottingError(f"{shelf.path} cannot be read back after writing it")
        return shelf.unstack(self._videos.jpegs.decode(sheets, shelf.sheet_size), request.frames)

    def _fill(self, shelves: Sequence[Shelf], progress: tqdm, *, wait: bool) -> None:
        """Decoding runs ahead into the next video, so each is locked when it is reached."""
        claimed: deque[tuple[Shelf, FileLock, int]] = deque()

        def requests() -> Iterator[Request]:
            for shelf in shelves:
                lock = self._lock(shelf)
                with suppress(Timeout):
                    lock.acquire(blocking=wait)
                if lock.is_locked and not shelf.path.exists():
                    parts = self._everything(shelf)
                    claimed.append((shelf, lock, len(parts)))
                    yield from parts
                else:
                    lock.release()

        def decoded() -> Iterator[Tensor]:
            for frames in self._videos.read(requests()):
                progress.update(len(frames))
                yield frames

        stream = decoded()
        try:
            for first in stream:
                shelf, lock, count = claimed[0]
                shelf.write(self._encoded(shelf, chain([first], islice(stream, count - 1))))
                lock.release()
                claimed.popleft()
        finally:
            for _, lock, _ in claimed:
                lock.release()

    def _encoded(self, shelf: Shelf, parts: Iterable[Tensor]) -> Iterator[bytes]:
        pending: deque[Future[bytes]] = deque()
        for stack in shelf.stacks(parts):
            pending.append(self._encoders.submit(shelf.encode, stack))
            if len(pending) > 4 * self._videos.workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

    def _lock(self, shelf: Shelf) -> FileLock:
        self._folder.mkdir(parents=True, exist_ok=True)
        return FileLock(shelf.path.with_suffix(".lock"))

    def _check_room(self, shelves: Sequence[Shelf]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        values = sum(Request(shelf.track, shelf.track.timeline.frames).bytes for shelf in shelves)
        needed, free = values / 3 * BYTES_PER_PIXEL, shutil.disk_usage(self._folder).free
        if needed > free:
            raise SpottingError(
                f"The frame store needs about {needed / 1e9:.3g} GB, but {self._folder} has "
                f"{free / 1e9:.3g} GB free. Point SPOTTING_CACHE at a larger disk, or train "
                "straight from video with source.store=false."
            )
