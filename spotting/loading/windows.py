"""Batches of overlapping windows, for prediction. Each frame is decoded once."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Annotated, NamedTuple

import torch
from msgspec import Meta
from torch import Tensor

from spotting.augment.layers import InputFormat, Layer
from spotting.augment.looks import views
from spotting.augment.render import render
from spotting.sampling.clips import Clip, tiles
from spotting.sampling.framing import Framing
from spotting.sampling.tracks import Track
from spotting.settings import Positive, Settings
from spotting.sources.base import Source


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


def window_batches(
    tracks: Sequence[Track], source: Source, windows: Windows, framing: Framing, form: InputFormat
) -> Iterator[WindowBatch]:
    """In order of tracks and time. Neighbouring tracks share a batch if their sizes agree."""
    shown = (
        (clip, Layer(frames, 0, look))
        for clip, frames in _slide(tracks, source, windows, form.length)
        for look in views(
            clip.track.size,
            framing.canvas(clip.track.size),
            flip=windows.flip,
            multi_crop=windows.multi_crop,
        )
    )
    for canvas, alike in groupby(shown, lambda pair: framing.canvas(pair[0].track.size)):
        while batch := list(islice(alike, windows.batch_size)):
            clips, layers = zip(*batch, strict=True)
            inputs = render([[layer] for layer in layers], canvas, form)
            yield WindowBatch(inputs, list(clips), [layer.look.flip for layer in layers])


def _slide(
    tracks: Sequence[Track], source: Source, windows: Windows, length: int
) -> Iterator[tuple[Clip, Tensor]]:
    hop = max(1, round(length * (1 - windows.overlap)))
    stream = source.read(
        piece for track in tracks for piece in source.pieces(track, track.timeline.picks)
    )
    for track in tracks:
        held, first = next(stream), 0
        for clip in tiles(track, length, hop, pad_tail=windows.pad_tail):
            parts, first = [held[clip.start - first :]], clip.start
            while first + sum(map(len, parts)) < clip.steps.stop:
                parts.append(next(stream))
            held = torch.cat(parts) if len(parts) > 1 else parts[0]
            yield clip, held[:length]
