"""A run's samples, for a training loop of your own."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spotting.augment.layers import InputFormat, Layer, Normalize
from spotting.augment.render import render
from spotting.errors import SpottingError
from spotting.loading.batches import Batch, Loader, Part
from spotting.loading.epochs import Epochs, own_device
from spotting.sampling.picking import Future, Pick
from spotting.sources.base import Request
from spotting.training.label import LabelCourse
from spotting.training.spot import SpotCourse


@dataclass(frozen=True)
class Samples:
    frames: Tensor  # float32 [N, F, C, H, W], or features [N, F, C]
    # Spotting's probabilities [N, F, 1 + classes], or a clip's [N, classes of each head in turn].
    targets: Tensor
    clips: list[Any]  # which frames these are; under mixup, those of the first of two clips
    labels: dict[str, Tensor] = field(default_factory=dict)  # int64 [N] by head; -1 for none
    future: dict[str, Tensor | list[Tensor]] = field(default_factory=dict)  # each like `frames`
    teacher: Tensor | None = None  # [N, ...], all -1 where it has nothing


@dataclass(frozen=True)
class Showing:
    normalize: Normalize
    bgr: bool
    future: Mapping[str, Future]

    def frames(self, inputs: Tensor) -> Tensor:
        if inputs.ndim == 3:
            return inputs
        return (inputs.flip(-1) if self.bgr else inputs).permute(0, 1, 4, 2, 3)


def open_epochs(course: SpotCourse | LabelCourse, split: str, showing: Showing) -> Epochs[Samples]:
    """Training's samples as a run draws them, or each of another split's once and in order."""
    recipe, trains = course.recipe, split == "train"
    if split not in ("train", "val", "test") or not (tracks := course.tracks(split)):
        raise SpottingError(f"There is nothing in a split {split!r}: ask for train, val or test")
    if showing.future and isinstance(course, SpotCourse):
        raise SpottingError("Only clips and segments have future clips")
    with ExitStack() as stack:
        source = stack.enter_context(course.supply(own_device(recipe.device)))
        source.keep(tracks if split != "test" else [])
        form = InputFormat(recipe.clips.length, showing.normalize, torch.float32)
        loader, count = course.epoch(split, source, form)
        finish = _Labelled(course, loader, showing) if isinstance(course, LabelCourse) else None
        epochs = Epochs(
            loader,
            count,
            recipe.train.batch_size if trains else recipe.windows.batch_size,
            finish or (lambda b: Samples(showing.frames(b.inputs), b.targets, _clips(b))),
            drop_last=trains,
            resources=stack.pop_all(),
        )
    epochs.counts = course.counts(split)
    return epochs


class _Labelled:
    def __init__(self, course: LabelCourse, loader: Loader, showing: Showing) -> None:
        self._course, self._loader, self._showing = course, loader, showing
        self._teacher = course.task().teacher

    def __call__(self, batch: Batch) -> Samples:
        vocabulary, picks = self._course.splits.vocabulary, _clips(batch)
        labels = self._sent(np.array([pick.region.labels for pick in picks], np.int64))
        parts = [sample[0] for sample in batch.samples]
        return Samples(
            self._showing.frames(batch.inputs),
            batch.targets[:, -1, : sum(vocabulary.sizes)],
            picks,
            dict(zip(vocabulary.heads, labels.T, strict=True)),
            {name: self._future(parts, future) for name, future in self._showing.future.items()},
            self._taught(picks),
        )

    def _future(self, parts: Sequence[Part[Pick]], future: Future) -> Tensor | list[Tensor]:
        """Each has the look of its sample."""
        loader, settings = self._loader, self._course.recipe.clips
        picks = [future.clip(part.clip, settings, loader.plan.seed) for part in parts]
        read = loader.source.read(Request(pick.track, pick.frames) for pick in picks)
        forms = (loader.form._replace(length=len(pick.steps)) for pick in picks)
        clips = [
            self._showing.frames(render([[Layer(frames, 0, part.look)]], loader.plan.canvas, form))
            for frames, part, form in zip(read, parts, forms, strict=True)
        ]
        return [clip[0] for clip in clips] if future.whole else torch.cat(clips)

    def _taught(self, picks: Sequence[Pick]) -> Tensor | None:
        if not (teacher := self._teacher):
            return None
        absent = np.full(teacher.outputs.shape[1:], -1)
        rows = [absent if (row := teacher.of(pick.region)) is None else row for pick in picks]
        return self._sent(np.array(rows, np.float32))

    def _sent(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._loader.source.device, non_blocking=True)


def _clips(batch: Batch) -> list[Any]:
    return [sample[0].clip for sample in batch.samples]
