"""A video file, decoded by PyAV. This is the reference for every other source of frames."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from spotting.errors import SpottingError
from spotting.video.clock import Clock, Integers
from spotting.video.container import open_stream
from spotting.video.footage import Footage
from spotting.video.index import Access, Index
from spotting.video.packets import needed_packets
from spotting.video.picture import Picture, Pixels, Size

# FFmpeg's default conversion is up to 3 levels too dark and does not interpolate chroma.
CAREFUL = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
WORTH_A_SEEK = 16  # frames that it skips

# Where this thread last stopped in a file that has to be counted through, to go on from there.
_bookmark = threading.local()


@dataclass(frozen=True, eq=False)
class Video(Footage):
    key: str  # the file's fingerprint
    codec: str
    picture: Picture
    access: Access
    needs_recovery: bool
    origin: int  # the timestamp of frame 0
    keys: Integers  # the timestamps of keyframes

    @classmethod
    def from_index(cls, path: Path, key: str, index: Index) -> Self:
        picture, origin = index.picture, index.stamps[0]
        clock = Clock(np.array(index.stamps, np.int64) - origin, Fraction(*index.tick))
        aspect = picture.size.width * picture.pixel_aspect / picture.size.height
        return cls(
            path=path,
            clock=clock,
            size=picture.size.turned(picture.quarter_turns),
            aspect=1 / aspect if picture.quarter_turns % 2 else aspect,
            key=key,
            codec=index.codec,
            picture=picture,
            access=index.access,
            needs_recovery=index.needs_recovery,
            origin=origin,
            keys=np.array(index.keys or [origin], np.int64),
        )

    def pictures(
        self, frames: Integers, size: Size | None = None, threads: int = 1
    ) -> Iterator[Pixels]:
        turns = self.picture.quarter_turns
        height, width = (size or self.size).turned(turns)
        reformatter = VideoReformatter()
        decoded = self._count(frames) if self.access == "count" else self._seek(frames, threads)
        for number, frame in zip(frames, decoded, strict=True):
            if frame.is_corrupt:
                raise SpottingError(f"{self.path} is damaged at frame {number}")
            rgb = reformatter.reformat(
                frame, width, height, "rgb24", interpolation=CAREFUL, threads=1
            )
            yield np.rot90(rgb.to_ndarray().astype(np.uint8, copy=False), turns)

    def dump(self, frames: Integers, size: Size, file: Path) -> None:
        """Write the raw pictures to `file`, one after another."""
        with file.open("wb") as output:
            for picture in self.pictures(frames, size):
                output.write(np.ascontiguousarray(picture).data)

    def keyframe_of(self, frames: Integers) -> Integers:
        keys = self.keys[self._group_of(frames)]
        return self.clock.ticks.searchsorted(keys - self.origin).astype(np.int64)

    def stamps_of(self, frames: Integers) -> tuple[list[int], list[int]]:
        """The timestamps of all keyframes up to where decoding begins, and those of `frames`."""
        keys = self.keys[: self._group_of(frames[:1])[0] + 1]
        return keys.tolist(), (self.clock.ticks[frames] + self.origin).tolist()

    def _group_of(self, frames: Integers) -> Integers:
        after = self.keys.searchsorted(self.clock.ticks[frames] + self.origin, side="right")
        return np.maximum(after - 1, 0)

    def _seek(self, frames: Integers, threads: int) -> Iterator[av.VideoFrame]:
        jumps = np.flatnonzero(self.keyframe_of(frames[1:]) > frames[:-1] + WORTH_A_SEEK) + 1
        with open_stream(self.path, threads) as (container, stream):
            for keys, stamps in map(self.stamps_of, filter(len, np.split(frames, jumps))):
                found = 0
                # With gradual refresh, whole pictures come only some way past a keyframe.
                for start in (keys, keys[:-1] or keys, keys[:1]):
                    packets = needed_packets(self.path, container, stream, start, stamps[found:])
                    for frame in _decode(stream, packets):
                        if found < len(stamps) and frame.pts == stamps[found]:
                            found += 1
                            yield frame
                    if found == len(stamps):
                        break
                else:
                    seconds = float((stamps[found] - self.origin) * self.clock.tick)
                    raise SpottingError(f"{self.path} is damaged: no picture at {seconds:.3f} s")

    def _count(self, frames: Integers) -> Iterator[av.VideoFrame]:
        for wanted in frames:
            key, last, rest = _bookmark.__dict__.pop("place", (None, 0, None))
            if key != self.key or last >= wanted:
                rest = enumerate(self._in_order())
            frame = next((frame for number, frame in rest if number == wanted), None)
            if frame is None:
                raise SpottingError(f"{self.path} has changed: it ends before frame {wanted}")
            _bookmark.place = self.key, wanted, rest
            yield frame

    def _in_order(self) -> Iterator[av.VideoFrame]:
        with open_stream(self.path) as (container, stream):
            yield from container.decode(stream)


def _decode(stream: av.VideoStream, packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        yield from stream.codec_context.decode(packet)
    yield from stream.codec_context.decode(None)
