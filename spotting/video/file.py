"""A video file, decoded by PyAV. This is the reference for every other source of frames."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation, VideoReformatter

from spotting.errors import SpottingError
from spotting.files import edition_of, fingerprint
from spotting.video.clock import Clock, Integers
from spotting.video.container import damage, open_stream
from spotting.video.footage import Footage
from spotting.video.index import Access, Coding, Index
from spotting.video.packets import all_packets, decoded, needed_packets
from spotting.video.picture import Picture, Pixels, Size

# FFmpeg's default conversion is up to 3 levels too dark and does not interpolate chroma.
CAREFUL = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
WORTH_A_SEEK = 16  # frames that it skips

# Where this thread last stopped in a file that has to be counted through, to go on from there.
_bookmark = threading.local()


@dataclass(frozen=True, eq=False)
class Video(Footage):
    key: str  # the file's fingerprint
    edition: str
    coding: Coding
    picture: Picture
    access: Access
    origin: int  # the timestamp of frame 0
    lead: int  # ticks of sound before that, for which the clock holds frame 0
    keys: Integers  # the timestamps of keyframes

    @classmethod
    def from_index(cls, path: Path, edition: str, index: Index) -> Self:
        picture, origin = index.picture, index.stamps[0]
        ticks = np.array(index.stamps, np.int64) - origin
        ticks[1:] += index.lead
        return cls(
            path=path,
            clock=Clock(ticks, Fraction(*index.tick)),
            size=picture.size.turned(picture.quarter_turns),
            aspect=picture.aspect,
            key=index.key,
            edition=edition,
            coding=index.coding,
            picture=picture,
            access=index.access,
            origin=origin,
            lead=index.lead,
            keys=np.array(index.keys or [origin], np.int64),
        )

    @property
    def codec(self) -> str:
        return self.coding.codec

    @property
    def needs_recovery(self) -> bool:
        return self.coding.needs_recovery

    @contextmanager
    def opened(self, threads: int = 1) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        with (
            self._unchanged(),
            open_stream(self.path, threads, parse=self.coding.needs_parser) as opened,
        ):
            yield opened

    def pictures(
        self, frames: Integers, size: Size | None = None, threads: int = 1
    ) -> Iterator[Pixels]:
        height, width = (size or self.size).turned(self.picture.quarter_turns)
        reformatter = VideoReformatter()
        found = self._count(frames) if self.access == "count" else self._seek(frames, threads)
        for frame in found:
            rgb = reformatter.reformat(
                frame, width, height, "rgb24", interpolation=CAREFUL, threads=1
            )
            yield self.picture.upright(rgb.to_ndarray().astype(np.uint8, copy=False))

    def dump(self, frames: Integers, size: Size, file: Path) -> None:
        """Write the raw pictures to `file`, one after another."""
        with file.open("wb") as output:
            for picture in self.pictures(frames, size):
                output.write(np.ascontiguousarray(picture).data)

    def keyframe_of(self, frames: Integers) -> Integers:
        ticks = self.keys[self._group_of(frames)] - self.origin
        return self.clock.ticks.searchsorted(ticks + self.lead * (ticks > 0)).astype(np.int64)

    def stamps_of(self, frames: Integers) -> tuple[list[int], list[int]]:
        """The timestamps of all keyframes up to where decoding begins, and those of `frames`."""
        keys = self.keys[: self._group_of(frames[:1])[0] + 1]
        return keys.tolist(), self._stamps(frames).tolist()

    def _stamps(self, frames: Integers) -> Integers:
        return np.maximum(self.clock.ticks[frames] - self.lead, 0) + self.origin

    def _group_of(self, frames: Integers) -> Integers:
        return np.maximum(self.keys.searchsorted(self._stamps(frames), side="right") - 1, 0)

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        """Around any reading, since the index is true only of the file that it was made from."""
        self._check_content()
        try:
            yield
        finally:
            self._check_content()

    def _check_content(self) -> None:
        try:
            edition = edition_of(self.path)
            if edition != self.edition and _fingerprint(self.path, edition) != self.key:
                raise SpottingError(f"{self.path} has changed since it was opened")
        except OSError as error:
            raise SpottingError(f"Cannot read {self.path}: {error.strerror}") from None

    def _seek(self, frames: Integers, threads: int) -> Iterator[av.VideoFrame]:
        jumps = np.flatnonzero(self.keyframe_of(frames[1:]) > frames[:-1] + WORTH_A_SEEK) + 1
        with self.opened(threads) as (container, stream):
            for keys, stamps in map(self.stamps_of, filter(len, np.split(frames, jumps))):
                found = 0
                # With gradual refresh, whole pictures come only some way past a keyframe.
                for start in (keys, keys[:-1] or keys, keys[:1]):
                    packets = needed_packets(self.path, container, stream, start, stamps[found:])
                    for frame in _rising(self.path, decoded(self.path, stream, packets)):
                        if found < len(stamps) and frame.pts == stamps[found]:
                            found += 1
                            yield frame
                    if found == len(stamps):
                        break
                else:
                    raise damage(self.path, stream, stamps[found])

    def _count(self, frames: Integers) -> Iterator[av.VideoFrame]:
        with self._unchanged():
            for wanted in frames:
                edition, last, rest = _bookmark.__dict__.pop("place", (None, 0, None))
                if edition != self.edition or last >= wanted:
                    rest = enumerate(self._in_order())
                frame = next((frame for number, frame in rest if number == wanted), None)
                if frame is None:
                    raise SpottingError(f"{self.path} is damaged: it ends before frame {wanted}")
                _bookmark.place = self.edition, wanted, rest
                yield frame

    def _in_order(self) -> Iterator[av.VideoFrame]:
        with open_stream(self.path) as (container, stream):
            yield from decoded(self.path, stream, all_packets(self.path, container, stream))


def _rising(path: Path, frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    last = -math.inf
    for frame in frames:
        if frame.pts is not None:
            if frame.pts < last:
                raise SpottingError(f"{path} is damaged: its timestamps are not in the order shown")
            last = frame.pts
        yield frame


@lru_cache(maxsize=1 << 16)
def _fingerprint(path: Path, edition: str) -> str:
    """Once for each edition: a file that was only touched, or copied again, is still good."""
    return fingerprint(path)
