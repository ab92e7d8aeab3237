"""Frames as they arrive, from a pipe or from a file that is still being written."""

import io
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from spotting.errors import SpottingError
from spotting.video.clock import Clock
from spotting.video.container import DECODING, moving_pictures
from spotting.video.file import CAREFUL
from spotting.video.picture import Picture, Pixels, Size, check_pixels
from spotting.video.survey import BROADCAST, sound_lead
from spotting.video.timing import longest_pause

STANDARD_INPUT = Path("-")
SAMPLE = 16  # frames from which the rate is judged
POLL_SECONDS = 0.05
# No playlist may open anything, and FFmpeg is not to read five seconds before the first frame.
OPTIONS = {"protocol_whitelist": "none", "analyzeduration": "500000"}
ADVICE = "A stream must be in a format that needs no seeking, such as MPEG-TS or Matroska."


class Shape(NamedTuple):
    size: Size  # upright
    aspect: float  # width over height, as shown


@dataclass(frozen=True)
class Still:
    """A picture that is upright RGB already."""

    rgb: Pixels

    @property
    def shape(self) -> Shape:
        size = Size(*self.rgb.shape[:2])
        return Shape(size, size.width / size.height)

    def pixels(self, size: Size) -> Pixels:
        """At its own size: RGB is scaled as a folder of frames is."""
        return self.rgb


@dataclass(frozen=True)
class Frame:
    """A decoded picture, converted only if it is sampled."""

    decoded: av.VideoFrame
    picture: Picture
    reformatter: VideoReformatter

    @property
    def shape(self) -> Shape:
        return Shape(self.picture.size.turned(self.picture.quarter_turns), self.picture.aspect)

    def pixels(self, size: Size) -> Pixels:
        height, width = size.turned(self.picture.quarter_turns)
        rgb = self.reformatter.reformat(
            self.decoded, width, height, "rgb24", interpolation=CAREFUL, threads=1
        )
        return self.picture.upright(rgb.to_ndarray().astype(np.uint8, copy=False)).copy()


class Stream(NamedTuple):
    clock: Clock  # of the first few frames
    frames: Iterator[tuple[int, Frame]]  # each with the tick at which it appears


def is_pipe(path: Path) -> bool:
    return path == STANDARD_INPUT or str(path) == "/dev/stdin" or path.is_fifo()


@contextmanager
def follow(path: Path, patience: float) -> Iterator[Stream]:
    """A pipe ends when it is closed, and a file once it has not grown for `patience` seconds."""
    name = "the standard input" if path == STANDARD_INPUT else str(path)
    if not (is_pipe(path) or path.exists()):
        raise SpottingError(f"There is no video at {path}")
    source = sys.stdin.fileno() if path == STANDARD_INPUT else path
    with io.FileIO(source, closefd=path != STANDARD_INPUT) as file:
        decoded = _decode(_Waiting(file, 0 if is_pipe(path) else patience), name)
        try:
            yield _timed(decoded, name)
        finally:
            decoded.close()


@dataclass
class _Waiting:
    """Has no `seek`, so that FFmpeg does not look for an end that is not there yet."""

    file: io.FileIO
    patience: float
    has_ended: bool = False
    is_interrupted: bool = False

    def read(self, size: int) -> bytes:
        try:
            deadline = time.monotonic() + self.patience
            while not self.has_ended:
                if data := self.file.read(size):
                    return data
                self.has_ended = time.monotonic() >= deadline
                time.sleep(POLL_SECONDS)
        except KeyboardInterrupt:  # which PyAV would swallow, and read on
            self.has_ended = self.is_interrupted = True
        return b""


class _Decoded(NamedTuple):
    frame: Frame
    tick: Fraction
    stated_rate: Fraction
    lead: Fraction  # seconds of sound before the first picture
    is_broadcast: bool


def _decode(source: _Waiting, name: str) -> Generator[_Decoded, None, None]:
    count = 0
    try:
        with av.open(source, "r", options=DECODING, container_options=OPTIONS) as container:
            stream = moving_pictures(name, container)
            check_pixels(name, Size(stream.codec_context.height, stream.codec_context.width))
            stream.codec_context.options = dict(DECODING)
            stream.codec_context.thread_type = "AUTO"
            tick, rate = (Fraction(str(x)) for x in (stream.time_base, stream.guessed_rate or 25))
            reformatter, is_broadcast = VideoReformatter(), container.format.name in BROADCAST
            for decoded in container.decode(stream):
                if decoded.is_corrupt:
                    raise SpottingError(f"The video in {name} is damaged at frame {count}")
                if not count:
                    picture = Picture.of(decoded, stream)
                    lead = sound_lead(container, stream, decoded)
                count += 1
                yield _Decoded(Frame(decoded, picture, reformatter), tick, rate, lead, is_broadcast)
    except av.FFmpegError as error:
        where = f" after frame {count}." if count else f". {ADVICE}"
        raise SpottingError(f"Cannot decode {name}: {error.strerror}{where}") from None
    finally:
        if source.is_interrupted:
            raise KeyboardInterrupt


def _timed(decoded: Iterator[_Decoded], name: str) -> Stream:
    """By timestamps if the first ones rise, and else at the rate that the stream states."""
    if not (sample := list(islice(decoded, SAMPLE))):
        raise SpottingError(f"There is no picture in {name}. {ADVICE}")
    stamps = [each.frame.decoded.pts for each in sample]
    known = [stamp for stamp in stamps if stamp is not None]
    frames = (each.frame for each in chain(iter(sample), decoded))
    if not (1 < len(known) == len(stamps) and all(a < b for a, b in pairwise(known))):
        return Stream(Clock(np.arange(2), 1 / sample[0].stated_rate), enumerate(frames))
    period = max(1, round((known[-1] - known[0]) / (len(known) - 1)))
    lead = round(sample[0].lead / sample[0].tick)
    ticks = np.array([*known, known[-1] + period]) - known[0]
    ticks[1:] += lead
    pause = longest_pause(period, sample[0].tick, is_broadcast=sample[0].is_broadcast)
    rising = _rising(frames, known[0], period, pause)
    timed = ((at and at + lead, frame) for at, frame in rising)
    return Stream(Clock(ticks, sample[0].tick), timed)


def _rising(
    frames: Iterator[Frame], origin: int, period: int, pause: float
) -> Iterator[tuple[int, Frame]]:
    """Where timestamps start again or leap a `pause`, as in joined broadcasts, time goes on."""
    ticks = -period
    for frame in frames:
        stamp = frame.decoded.pts
        if stamp is not None and not ticks <= stamp - origin <= ticks + pause:
            origin = stamp - ticks - period
        ticks = ticks + period if stamp is None else stamp - origin
        yield ticks, frame
