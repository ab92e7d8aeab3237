"""One track's file in the frame store.

The file is its JPEGs end to end, then a table of n + 1 rows of two int64: an offset, and the
CRC-32 of everything before that offset. Any run of frames is checked with one call.
"""

import hashlib
import os
import zlib
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import cast

import numpy as np

from spotting.files import atomic
from spotting.sampling.tracks import Track
from spotting.video import Video
from spotting.video.clock import Integers
from spotting.video.picture import Pixels

VERSION = 1
ROW_BYTES = 16


class Shelf:
    def __init__(self, folder: Path, track: Track, quality: int) -> None:
        self.track = track
        self._frames = track.timeline.frames
        settings = f"{VERSION} {tuple(track.size)} {quality}".encode() + self._frames.tobytes()
        digest = hashlib.blake2b(settings, digest_size=8).hexdigest()
        self.path = folder / f"{cast(Video, track.footage).key}-{digest}.frames"

    def write(self, jpegs: Iterable[bytes]) -> None:
        table = [(0, 0)]
        with atomic(self.path) as file:
            for jpeg in jpegs:
                offset, checksum = table[-1]
                table.append((offset + file.write(jpeg), zlib.crc32(jpeg, checksum)))
            file.write(np.array(table, "<i8").tobytes())

    def read(self, frames: Integers) -> list[Pixels] | None:
        """The JPEGs of some source frames, or None if the file is gone or damaged."""
        rows = self._frames.searchsorted(frames)
        first, count = int(rows[0]), int(rows[-1] - rows[0]) + 2
        try:
            with self.path.open("rb", buffering=0) as file:
                end = file.seek(-ROW_BYTES * (len(self._frames) + 1), os.SEEK_END)
                file.seek(first * ROW_BYTES, os.SEEK_CUR)
                offsets, checksums = np.fromfile(file, "<i8", 2 * count).reshape(count, 2).T
                if offsets[-1] > end or (np.diff(offsets) <= 0).any():
                    return None
                file.seek(offsets[0])
                data = np.fromfile(file, np.uint8, offsets[-1] - offsets[0])
        except (OSError, ValueError):
            return None
        if zlib.crc32(data.data, int(checksums[0])) != checksums[-1]:
            return None
        jpegs = [data[start:stop] for start, stop in pairwise((offsets - offsets[0]).tolist())]
        return [jpegs[row] for row in (rows - first).tolist()]
