"""Batches of random clips, for training and for the validation loss."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import tee
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spotting.augment.layers import InputFormat, Layer
from spotting.augment.looks import Augment, Look, centred
from spotting.augment.render import render
from spotting.sampling.clips import Key, generator
from spotting.sources.base import Request, Source
from spotting.video import Size

AHEAD = 32  # clips, or else two batches of them
FROZEN_BY_PYTHON = 5000  # objects, at most

C = TypeVar("C")


class Clips(Protocol):
    def deal(self, key: Key) -> tuple[Any, Any]:
        """A clip, which has a `track`, `frames` and a `lead`, and the generator of its look."""


class Part(NamedTuple, Generic[C]):
    """One clip of a sample, before it is read."""

    clip: C
    look: Look
    weight: float


Sample = list[Part[Any]]


class Batch(NamedTuple):
    inputs: Tensor  # normalised RGB [samples, steps, H, W, 3]
    targets: Tensor  # float32 [samples, ...]
    samples: list[Sample]


@dataclass(frozen=True)
class Plan:
    """Every sample of every epoch. Without `augment`, clips are centred, plain and unmixed."""

    clips: Clips
    canvas: Size
    augment: Augment | None
    seed: int

    def sample(self, epoch: int, index: int) -> Sample:
        if not (self.augment and self.augment.mixup):
            return [self._part(epoch, index, "clip", 1.0)]
        alpha = self.augment.mixup
        weight = generator(self.seed, epoch, index, "weight").beta(alpha, alpha)
        return [
            self._part(epoch, index, "clip", weight),
            self._part(epoch, index, "mix", 1 - weight),
        ]

    def _part(self, epoch: int, index: int, purpose: str, weight: float) -> Part[Any]:
        clip, random = self.clips.deal(Key(self.seed, epoch, index, purpose))
        if not self.augment:
            return Part(clip, centred(clip.track.size, self.canvas), weight)
        return Part(clip, self.augment.draw(random, clip.track.size, self.canvas), weight)


@dataclass(frozen=True)
class Loader:
    plan: Plan
    source: Source
    form: InputFormat
    targets: Callable[[Any, bool], NDArray[np.float32]]  # of a clip, and whether it is flipped

    def batches(self, epoch: int, indices: Iterable[range]) -> Iterator[Batch]:
        """One batch for each range of sample indices, with later ones read ahead."""
        ranges = list(indices)
        planned, wanted = tee([self.plan.sample(epoch, i) for i in batch] for batch in ranges)
        clips = (part.clip for batch in wanted for sample in batch for part in sample)
        ahead = max(AHEAD, 2 * max(map(len, ranges), default=0))
        frames = self.source.read((Request(clip.track, clip.frames) for clip in clips), ahead)
        with _sparing_old_objects() if self.form.length == 1 else nullcontext():
            for samples in planned:
                targets = self.mixed_targets(samples)
                yield Batch(self._inputs(samples, frames), targets, samples)

    def _inputs(self, samples: list[Sample], frames: Iterator[Tensor]) -> Tensor:
        layers = [
            [Layer(next(frames), clip.lead, look, weight) for clip, look, weight in sample]
            for sample in samples
        ]
        return render(layers, self.plan.canvas, self.form)

    def mixed_targets(self, samples: list[Sample]) -> Tensor:
        mixed = [
            sum(weight * self.targets(clip, look.flip) for clip, look, weight in sample)
            if len(sample) > 1
            else self.targets(sample[0].clip, sample[0].look.flip)
            for sample in samples
        ]
        targets = torch.from_numpy(np.array(mixed, np.float32))
        if self.source.device.type == "cuda":
            targets = targets.pin_memory()
        return targets.to(self.source.device, non_blocking=True)


@contextmanager
def _sparing_old_objects() -> Iterator[None]:
    """At a sample for every frame, the collector would spend a quarter of the time on torch's."""
    if gc.get_freeze_count() > FROZEN_BY_PYTHON:  # someone else's to undo
        yield
        return
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
