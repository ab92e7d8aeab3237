"""Unlabelled sequences, straight from video."""

import logging
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from spotting.annotations import read_files
from spotting.augment.layers import InputFormat, Normalize
from spotting.augment.looks import CROP_ONLY
from spotting.engine.team import world_size
from spotting.errors import SpottingError, some
from spotting.loading.batches import Loader, Plan
from spotting.loading.epochs import Epochs, own_device
from spotting.sampling.framing import Framing
from spotting.sampling.order import Order, OrderedClips
from spotting.sampling.sequences import Sequences
from spotting.sampling.timeline import Sampling
from spotting.sampling.tracks import Track, open_tracks
from spotting.settings import Count, Positive, Rate, Settings, convert
from spotting.sources.settings import Decoder, DecodeSettings
from spotting.sources.videos import Videos
from spotting.video import Size

log = logging.getLogger(__name__)


class _Numbers(Settings, frozen=True):
    length: Positive
    hop: Positive | None
    crop: Positive | None
    batch_size: Positive
    samples: Positive | None
    seed: Count
    scale: Rate


def sequences(
    folder: str | PathLike[str],
    length: int,
    *,
    hop: int | None = None,
    crop: int | None = None,
    batch_size: int = 32,
    samples: int | None = None,
    shuffle: bool = True,
    seed: int = 0,
    scale: float = 1,
    device: str = "auto",
    decoder: Decoder = "auto",
    workers: int | None = None,
) -> Epochs[Tensor]:
    """Batches of `length` consecutive frames: float32 RGB [N, F, C, H, W], from 0 to `scale`.

    A sequence starts every `hop` frames of each video below `folder`, by default without overlap.
    Its frames keep their size, and share one random square of `crop` pixels. An epoch is `samples`
    of them, by default each once, so its last batch may be short.
    """
    given = {"length": length, "hop": hop, "crop": crop, "batch_size": batch_size}
    convert(given | {"samples": samples, "seed": seed, "scale": scale}, _Numbers, "sequences")
    decoding = convert({"decoder": decoder, "workers": workers}, DecodeSettings, "sequences")
    catalog = read_files(Path(folder).expanduser())
    tracks = _long_enough(open_tracks(catalog, Sampling(), Framing(None, None, None)), length)
    items = Sequences(tracks, length, hop or length)
    order = Order(len(items), shuffled=shuffle, carried=0 if shuffle else samples or 0)
    clips = OrderedClips(items, order, lambda clip, _: clip)
    plan = Plan(clips, _canvas(tracks, crop), CROP_ONLY, seed)
    form = InputFormat(length, Normalize((0, 0, 0), (1 / scale,) * 3), torch.float32)
    with ExitStack() as stack:
        source = stack.enter_context(Videos(own_device(device), decoding))
        return Epochs(
            Loader(plan, source, form, lambda clip, flipped: np.zeros(0, np.float32)),
            _for_every_rank(samples or len(items), batch_size),
            batch_size,
            lambda batch: batch.inputs.permute(0, 1, 4, 2, 3).contiguous(),
            drop_last=False,
            resources=stack.pop_all(),
        )


def _for_every_rank(samples: int, batch_size: int) -> int:
    """A rank without a share of the last batch would leave the others waiting for it."""
    rest = samples % batch_size
    return samples + max(0, world_size() - rest) if rest else samples


def _long_enough(tracks: list[Track], length: int) -> list[Track]:
    if short := [track.name for track in tracks if len(track) < length]:
        if len(short) == len(tracks):
            raise SpottingError(f"No video has {length} frames")
        log.warning(f"Leaving out videos of fewer than {length} frames: {some(short)}")
    return [track for track in tracks if len(track) >= length]


def _canvas(tracks: list[Track], crop: int | None) -> Size:
    if crop and (small := [track.name for track in tracks if min(track.size) < crop]):
        raise SpottingError(f"A crop of {crop} pixels does not fit {some(small)}")
    if not crop and len({track.size for track in tracks}) > 1:
        raise SpottingError("The videos differ in size, so a batch of them needs a crop")
    return Size(crop, crop) if crop else tracks[0].size
