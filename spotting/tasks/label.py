"""Labelling: a class under each head for a clip, or for what follows it."""

from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spotting.annotations.vocabulary import IGNORE, Vocabulary
from spotting.errors import SpottingError
from spotting.models.clips import Outputs
from spotting.sampling.picking import Pick
from spotting.settings import Amount, Settings
from spotting.tasks.teacher import Teacher, TeacherSettings


class Submission(Settings, frozen=True):
    """What EPIC-Kitchens' challenge asks of an entry. Version 0.2 is EPIC-100's."""

    version: str
    sls_pt: int | None = None
    sls_tl: int | None = None
    sls_td: int | None = None


class LabelSettings(Settings, frozen=True):
    heads: tuple[str, ...] | None
    monitor: str
    teacher: TeacherSettings
    step_weight: Amount = 0
    future_weight: Amount = 0
    submission: Submission | None = None


class Labelling:
    """Targets are [steps, columns]: each head's classes, the teacher's outputs and whether there
    are any, and whether the step is real. What is all zero has no loss.
    """

    def __init__(self, vocabulary: Vocabulary, settings: LabelSettings, ends: list[int]) -> None:
        """`ends` is the frame of a clip on which each step of the model's output ends."""
        self.settings, self._sizes, self._ends = settings, vocabulary.sizes, ends
        self._firsts = [0, *accumulate(self._sizes[:-1])]
        self.teacher = Teacher(settings.teacher) if settings.teacher.file else None
        self._classes, self._taught = sum(self._sizes), self.teacher.width if self.teacher else 0
        self._imitates_features = settings.teacher.holds == "features"
        if self.teacher and not self._imitates_features and self._taught != self._sizes[0]:
            raise SpottingError(
                f"{self.teacher.path} has {self._taught} classes, but {vocabulary.main!r} has "
                f"{self._sizes[0]}"
            )
        if self.teacher and not self._imitates_features:
            self.teacher.order_as(vocabulary.heads[vocabulary.main])
        self.outputs = self._classes + self._taught * self._imitates_features

    def targets(self, pick: Pick, flipped: bool = False) -> NDArray[np.float32]:
        targets = np.zeros((len(self._ends), self._classes + self._taught + 2), np.float32)
        for first, label in zip(self._firsts, pick.region.labels, strict=False):
            if label != IGNORE:
                targets[-1, first + label] = 1
        if self.teacher and (taught := self.teacher.target(pick.region)) is not None:
            targets[-1, self._classes : -1] = *taught, 1
        if len(self._ends) > 1:
            self._fill_steps(targets, pick)
        return targets

    def loss(self, outputs: Any, targets: Tensor) -> Tensor:
        """The mean over clips, summed over the heads."""
        (logits, drift), settings = outputs, self.settings
        logs = torch.cat([group.log_softmax(-1) for group in self._groups(logits)], -1)
        by_step = -(targets[..., : self._classes] * logs).sum(-1)
        losses = by_step[:, -1]
        if len(self._ends) > 1:
            losses = losses + settings.step_weight * by_step[:, :-1].mean(1)
        if len(self._ends) > 1 and settings.future_weight:
            real = targets[:, :-1, -1] * targets[:, 1:, -1]
            losses = losses + settings.future_weight * (real * drift).mean(1)
        if self.teacher:
            losses = losses + settings.teacher.weight * self._imitation(logits, targets[:, -1])
        return losses.mean()

    def _groups(self, logits: Tensor) -> tuple[Tensor, ...]:
        return logits[..., : self._classes].split(self._sizes, -1)

    def _fill_steps(self, targets: NDArray[np.float32], pick: Pick) -> None:
        """Each step is to name what is as far ahead of it as the span is of the last."""
        real = np.array([pick.valid.start <= end < pick.valid.stop for end in self._ends])
        targets[:, -1], times = real, pick.times
        ahead = max(0, pick.region.span[0] - times[-1])
        labels = pick.region.scene.labels_at(times[self._ends[:-1]] + ahead)[:, : len(self._sizes)]
        steps, heads = np.nonzero((labels != IGNORE) & real[:-1, None])
        targets[steps, np.take(self._firsts, heads) + labels[steps, heads]] = 1

    def _imitation(self, logits: Tensor, targets: Tensor) -> Tensor:
        taught, present = targets[:, self._classes : -2], targets[:, -2:-1]
        if self._imitates_features:
            return (present * logits[:, -1, self._classes :] - taught).square().mean(-1)
        temperature = self.settings.teacher.temperature
        logs = (self._groups(logits)[0][:, -1] / temperature).log_softmax(-1)
        return (torch.xlogy(taught, taught) - taught * logs).sum(-1) * temperature**2


def clip_scores(outputs: Outputs, sizes: list[int]) -> Tensor:
    """[clips, classes]: the probabilities of each learned head, side by side."""
    groups = outputs.logits[:, -1, : sum(sizes)].split(sizes, -1)
    return torch.cat([group.softmax(-1) for group in groups], -1)
