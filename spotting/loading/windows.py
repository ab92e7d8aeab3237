"""Batches of overlapping windows, for prediction. Each frame is decoded once."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from typing import Annotated, NamedTuple

import torch
from msgspec import Meta
from torch import Tensor

from spotting.augment.layers import InputFormat, Layer
from spotting.augment.looks import views
from spotting.augment.render import render
from spotting.errors import SpottingError
from spotting.sampling.clips import Clip
from spotting.sampling.framing import Framing
from spotting.sampling.tracks import Track
from spotting.settings import Positive, Settings
from spotting.sources.base import Source
from spotting.video import Size

Failed = Callable[[str, Exception], None]  # is told a video's name, and why it cannot be read


class Windows(Settings, frozen=True):
    overlap: Annotated[float, Meta(ge=0, lt=1)]  # as a share of the clip's length
    pad_tail: bool
    flip: bool
    multi_crop: bool
    batch_size: Positive


class WindowBatch(NamedTuple):
    inputs: Tensor  # normalised RGB [windows, steps, H, W, 3]
    clips: list[Clip]  # a clip comes once for each of its views
    flipped: list[bool]


class Slider:
    """Cuts a video's steps into windows, in whatever portions they come.

    Each window is given as its first step and its frames. The last one is short, or else moved
    back to fit.
    """

    def __init__(self, length: int, windows: Windows) -> None:
        self._length, self._pad_tail = length, windows.pad_tail
        self._hop = max(1, round(length * (1 - windows.overlap)))
        self._held: list[Tensor] = []  # from the start of the latest window
        self._first = self._next = self._covered = self.steps = 0

    def feed(self, frames: Tensor) -> Iterator[tuple[int, Tensor]]:
        self._held.append(frames)
        self.steps += len(frames)
        while self._next + self._length <= self.steps:
            yield self._window(self._next)

    def finish(self) -> Iterator[tuple[int, Tensor]]:
        if self._covered < self.steps:
            yield self._window(self._next if self._pad_tail else max(0, self.steps - self._length))

    def _window(self, start: int) -> tuple[int, Tensor]:
        head, *rest = self._held
        passed = min(start - self._first, len(head))
        held = torch.cat([head[passed:], *rest]) if rest else head[passed:]
        self._held, self._first = [held[start - self._first - passed :]], start
        self._next, self._covered = start + self._hop, start + self._length
        return start, self._held[0][: self._length]


def layers_of(frames: Tensor, windows: Windows, framing: Framing) -> list[Layer]:
    """A window's frames, once for each of its views."""
    size = Size(*frames.shape[1:3])
    looks = views(size, framing.canvas(size), flip=windows.flip, multi_crop=windows.multi_crop)
    return [Layer(frames, 0, look) for look in looks]


def window_batches(
    tracks: Sequence[Track],
    source: Source,
    windows: Windows,
    framing: Framing,
    form: InputFormat,
    failed: Failed | None = None,
) -> Iterator[WindowBatch]:
    """In order of tracks and time. Neighbouring tracks share a batch if their sizes agree.

    With `failed`, a track that cannot be decoded breaks off, and the next one follows.
    """
    shown = (
        (clip, layer)
        for clip, frames in _slide(tracks, source, windows, form.length, failed)
        for layer in layers_of(frames, windows, framing)
    )
    for canvas, alike in groupby(shown, lambda pair: framing.canvas(pair[0].track.size)):
        while batch := list(islice(alike, windows.batch_size)):
            clips, layers = zip(*batch, strict=True)
            inputs = render([[layer] for layer in layers], canvas, form)
            yield WindowBatch(inputs, list(clips), [layer.look.flip for layer in layers])


def _slide(
    tracks: Sequence[Track], source: Source, windows: Windows, length: int, failed: Failed | None
) -> Iterator[tuple[Clip, Tensor]]:
    stream = _read(tracks, source)
    for number, track in enumerate(tracks):
        try:
            for start, frames in _windows(Slider(length, windows), stream, len(track)):
                yield Clip(track, start, length), frames
        except (SpottingError, OSError) as error:
            if not failed:
                raise
            failed(track.name, error)
            stream = _read(tracks[number + 1 :], source)


def _read(tracks: Sequence[Track], source: Source) -> Iterator[Tensor]:
    return source.read(
        piece for track in tracks for piece in source.pieces(track, track.timeline.picks)
    )


def _windows(slider: Slider, stream: Iterator[Tensor], steps: int) -> Iterator[tuple[int, Tensor]]:
    while slider.steps < steps:
        yield from slider.feed(next(stream))
    yield from slider.finish()
