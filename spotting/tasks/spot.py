"""Spotting: one class, or background, for each frame, and a label of it under each further head."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from torch import Tensor

from spotting.errors import SpottingError
from spotting.sampling.clips import Clip
from spotting.sampling.columns import Columns
from spotting.sampling.targets import event_targets
from spotting.sampling.tracks import Track
from spotting.settings import Amount, Count, Settings

LEAST_DOUBT = 1e-6  # at 0, a power below 1 has no finite slope
# Output files give a head's label under its name, beside these.
TAKEN = ("video", "time", "seconds", "frame", "label", "score")


class SpotSettings(Settings, frozen=True):
    dilate: Count
    foreground_weight: Amount
    sigma: Amount
    focal_gamma: Amount
    displacement: Count
    heads: dict[str, Annotated[tuple[str, ...], Meta(min_length=2)]]
    mirror: dict[str, str]

    def __post_init__(self) -> None:
        if set(self.heads) & set(TAKEN):
            raise ValueError(f"A head cannot be named any of {', '.join(TAKEN)}")
        if len({*self.mirror, *self.mirror.values()}) < 2 * len(self.mirror):
            raise ValueError("Expected each name once in `mirror`: a pair swaps both ways")


class Spotting:
    """A group of columns without a target has no loss: padding, the other data set's classes, and
    a head on any frame that has no label under it.
    """

    def __init__(
        self, columns: Columns, settings: SpotSettings, joint: Collection[Track] = ()
    ) -> None:
        self.columns, self.settings, self._joint = columns, settings, frozenset(joint)
        self._under = cache(Track.under)
        self._mirrored = columns.mirrored()

    def targets(self, clip: Clip, flipped: bool = False) -> NDArray[np.float32]:
        groups = [np.zeros((clip.length, size), np.float32) for size in self.columns.class_sizes]
        which = int(clip.track in self._joint)
        size = self.columns.class_sizes[which]
        groups[which], offsets = np.split(self._of_events(clip, size - 1), [size], axis=1)
        for head, labels in self.columns.heads.items():
            noted = replace(clip, track=self._under(clip.track, head, labels))
            groups.append(self._of_events(noted, len(labels) + 1)[:, 1 : 1 + len(labels)])
        targets = np.hstack(groups)
        return np.hstack([targets[:, self._mirrored] if flipped else targets, offsets])

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The mean over all steps, summed over a head's stages."""
        if outputs.shape[-1] != targets.shape[-1]:
            raise SpottingError("Set task.displacement, and leave model.displacement to follow it")
        sizes, sets = self.columns.sizes, self.columns.class_sizes
        groups = zip(*(_groups(each, sizes) for each in (outputs, targets)), strict=True)
        losses = torch.zeros_like(outputs[..., 0])
        for number, group in enumerate(groups):
            terms = self._cross_entropy(*group)
            if number < len(sets):  # it begins with background
                losses, terms = losses + terms[..., 0], terms[..., 1:]
            losses = losses + self.settings.foreground_weight * terms.sum(-1)
        if self.settings.displacement:
            shown = targets[..., : sum(sets)].sum(-1)
            losses = losses + (shown * outputs[..., -1] - targets[..., -1]).square()
        return losses.mean() * len(outputs) if _is_staged(outputs) else losses.mean()

    def _of_events(self, clip: Clip, classes: int) -> NDArray[np.float32]:
        settings = self.settings
        reach, displace = max(settings.dilate, settings.displacement), bool(settings.displacement)
        return event_targets(clip, classes, reach, sigma=settings.sigma, displace=displace)

    def _cross_entropy(self, logits: Tensor, targets: Tensor) -> Tensor:
        logs = logits.log_softmax(-1)
        terms = -targets * logs
        if gamma := self.settings.focal_gamma:
            terms = terms * (1 - logs.exp()).clamp(min=LEAST_DOUBT) ** gamma
        return terms


def frame_scores(outputs: Tensor, columns: Columns) -> Tensor:
    """A head's are weighted by the chance of an event, since it learns nothing without one."""
    groups = [logits.softmax(-1) for logits in _groups(_final(outputs), columns.sizes)]
    sets = len(columns.class_sizes)
    heads = [scores * (1 - groups[0][..., :1]) for scores in groups[sets:]]
    return torch.cat([*groups[:sets], *heads], -1)


def displaced_scores(outputs: Tensor, columns: Columns, shown: Tensor) -> Tensor:
    """Each step sends its scores to the step at which it points, where the highest are kept.

    A step that gets none is all zero. Padding, where `shown` [clips, steps] is false, was never
    taught anything and so sends nothing.
    """
    scores, length = frame_scores(outputs, columns) * shown[..., None], shown.shape[1]
    aims = torch.arange(length, device=outputs.device) - _final(outputs)[..., -1].round().long()
    index = aims.clamp(0, length - 1)[..., None].expand_as(scores)
    return torch.zeros_like(scores).scatter_reduce(1, index, scores, "amax")


def _groups(values: Tensor, sizes: list[int]) -> tuple[Tensor, ...]:
    """Without the displacement, if there is one."""
    return values[..., : sum(sizes)].split(sizes, -1)


def _is_staged(outputs: Tensor) -> bool:
    return outputs.ndim == 4


def _final(outputs: Tensor) -> Tensor:
    return outputs[-1] if _is_staged(outputs) else outputs
