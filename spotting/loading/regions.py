"""Batches of regions, for prediction: each once and in order, however few the last one holds."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from torch import Tensor

from spotting.augment.layers import InputFormat, Layer
from spotting.augment.looks import views
from spotting.augment.render import render
from spotting.sampling.framing import Framing
from spotting.sampling.picking import Pick
from spotting.settings import Positive, Settings
from spotting.sources.base import Request, Source
from spotting.sources.sweeping import read_sweeping


class Views(Settings, frozen=True):
    flip: bool
    multi_crop: bool
    batch_size: Positive


def pick_batches(
    picks: Sequence[Pick], source: Source, settings: Views, framing: Framing, form: InputFormat
) -> Iterator[tuple[Tensor, list[int]]]:
    """Inputs, and the number of the pick that each shows: it comes once for each of its views."""
    frames = read_sweeping(source, [Request(pick.track, pick.frames) for pick in picks])
    flip, multi_crop = settings.flip, settings.multi_crop
    shown = (
        (canvas, number, Layer(pictures, 0, look))
        for number, (pick, pictures) in enumerate(zip(picks, frames, strict=True))
        for canvas in [framing.canvas(pick.track.size)]
        for look in views(pick.track.size, canvas, flip=flip, multi_crop=multi_crop)
    )
    for canvas, alike in groupby(shown, lambda each: each[0]):
        while batch := list(islice(alike, settings.batch_size)):
            yield render([[each[2]] for each in batch], canvas, form), [each[1] for each in batch]
