"""One track's file in the frame store.

Consecutive frames are stacked into sheets, one JPEG each: a card's JPEG engines interrupt training
for every image, however small. The file is its sheets end to end, then a table of n + 1 rows of
two int64: an offset, and the CRC-32 of everything before it. One call checks any run of sheets.
"""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

import numpy as np
import simplejpeg
from torch import Tensor

from spotting.files import atomic, remove_partial_files
from spotting.sampling.tracks import Track
from spotting.sources.sheets import Wanted, read_sheets
from spotting.video import Size, Video
from spotting.video.clock import Integers
from spotting.video.picture import Pixels

VERSION = 1
BLOCK = 16  # frames are padded to whole JPEG blocks, so that none is coded with another
TALLEST = 16_384  # that the engines take


class Shelf:
    def __init__(self, folder: Path, track: Track, quality: int, stack: int) -> None:
        self.track, self._quality, self._frames = track, quality, track.timeline.frames
        self._height = -(-track.size.height // BLOCK) * BLOCK
        self._stack = max(1, min(stack, TALLEST // self._height))
        self._count = -(-len(self._frames) // self._stack)
        self.sheet_size = Size(self._stack * self._height, track.size.width)
        settings = f"{VERSION} {tuple(track.size)} {quality} {self._stack}".encode()
        digest = hashlib.blake2b(settings + self._frames.tobytes(), digest_size=8).hexdigest()
        self.path = folder / f"{cast(Video, track.footage).key}-{digest}.frames"

    def stacks(self, parts: Iterable[Tensor]) -> Iterator[list[Pixels]]:
        """Regroup all of the track's frames into those of each sheet."""
        rest: list[Pixels] = []
        for part in parts:
            rest += list(part.numpy())
            while len(rest) >= self._stack:
                yield rest[: self._stack]
                del rest[: self._stack]
        if rest:
            yield rest

    def encode(self, stack: list[Pixels]) -> bytes:
        spare = self._height - self.track.size.height
        filled = stack + stack[-1:] * (self._stack - len(stack))
        sheet = np.concatenate([rows for f in filled for rows in (f, f[-1:].repeat(spare, 0))])
        return simplejpeg.encode_jpeg(sheet, self._quality, colorsubsampling="420")

    def write(self, sheets: Iterable[bytes]) -> None:
        remove_partial_files(self.path.parent, self.path.name)
        table = [(0, 0)]
        with atomic(self.path) as file:
            for sheet in sheets:
                offset, checksum = table[-1]
                table.append((offset + file.write(sheet), zlib.crc32(sheet, checksum)))
            file.write(np.array(table, "<i8").tobytes())

    def read(self, frames: Integers) -> list[Pixels] | None:
        """The sheets that span some source frames, or None if the file is gone or damaged."""
        first, last = (self._frames.searchsorted(frames[[0, -1]]) // self._stack).tolist()
        return read_sheets(self.path, self._count, first, last)

    def wanted(self, frames: Integers) -> Wanted:
        """The sheet of each frame, where each has its own."""
        return str(self.path), self._count, self._frames.searchsorted(frames).tolist()

    def unstack(self, sheets: Tensor, frames: Integers) -> Tensor:
        """The frames themselves, from the decoded sheets that `read` gave for them."""
        rows = self._frames.searchsorted(frames)
        rows -= rows[0] // self._stack * self._stack
        picked = slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows
        stacked = sheets.view(-1, self._height, *sheets.shape[2:])
        return stacked[picked, : self.track.size.height].contiguous()
