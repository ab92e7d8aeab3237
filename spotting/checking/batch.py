"""Short clips around events, sent through the loader that training uses."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch
from numpy.typing import NDArray

from spotting.augment.layers import InputFormat, Normalize
from spotting.augment.looks import Augment
from spotting.checking.sheets import AROUND, Cell, Strip, frame_caption
from spotting.loading.batches import Loader, Plan, Sample
from spotting.sampling.clips import Clip, ClipSettings, RandomClips
from spotting.sampling.tracks import Track
from spotting.sources.settings import DecodeSettings
from spotting.sources.videos import Videos
from spotting.video import Size
from spotting.video.picture import Pixels

STEPS = 2 * AROUND + 1
GREY = 0.45  # about the mean colour, which is what padding shows


def batch_strips(
    tracks: Sequence[Track], canvas: Size, augment: Augment, count: int, seed: int
) -> list[Strip]:
    clips = RandomClips(tracks, ClipSettings(STEPS, overhang=0, by_length=True, event_share=1))
    form = InputFormat(STEPS, Normalize((GREY, GREY, GREY), (1, 1, 1)), torch.float32)
    with Videos(torch.device("cpu"), DecodeSettings("pyav")) as source:
        loader = Loader(Plan(clips, canvas, augment, seed), source, form, _no_targets)
        (batch,) = loader.batches(0, [range(count)])
    pixels = ((batch.inputs + GREY).clamp(0, 1) * 255).round().byte().numpy()
    return [_strip(sample, clip) for sample, clip in zip(batch.samples, pixels, strict=True)]


def _no_targets(clip: Clip, flipped: bool) -> NDArray[np.float32]:
    return np.zeros(0, np.float32)


def _strip(sample: Sample, pictures: Pixels) -> Strip:
    """Mixup's heavier clip gives the captions."""
    parts = sorted(sample, key=lambda part: -part.weight)
    clip, labels = parts[0].clip, _labels(parts[0].clip)
    cells: list[Cell | None] = [Cell(picture, "padding", False) for picture in pictures]
    for step, frame in enumerate(clip.frames.tolist(), start=clip.valid.start):
        caption = ", ".join(labels[step]) or frame_caption(clip.track, frame)
        cells[step] = Cell(pictures[step], caption, bool(labels[step]))
    names = (
        f"video {part.clip.track.name}{', mirrored' * part.look.flip}"
        + (f" ({part.weight:.0%})" if len(parts) > 1 else "")
        for part in parts
    )
    return Strip(" mixed with ".join(names), cells)


def _labels(clip: Clip) -> list[list[str]]:
    """Those of each step."""
    track, labels = clip.track, [list[str]() for _ in range(clip.length)]
    inside = track.positions < len(track.timeline.frames)
    events = compress(track.entry.events or (), inside)
    for event, step in zip(events, track.event_steps()[0] - clip.start, strict=True):
        if 0 <= step < clip.length:
            labels[step].append(event.label)
    return labels
