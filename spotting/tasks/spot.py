"""Spotting: one class, or background, for each frame."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spotting.errors import SpottingError
from spotting.sampling.clips import Clip
from spotting.sampling.targets import event_targets
from spotting.settings import Amount, Count, Settings

LEAST_DOUBT = 1e-6  # at 0, a power below 1 has no finite slope


class SpotSettings(Settings, frozen=True):
    dilate: Count
    foreground_weight: Amount
    sigma: Amount
    focal_gamma: Amount
    displacement: Count


@dataclass(frozen=True)
class Spotting:
    classes: tuple[str, ...]
    settings: SpotSettings

    def targets(self, clip: Clip) -> NDArray[np.float32]:
        settings = self.settings
        return event_targets(
            clip,
            len(self.classes),
            max(settings.dilate, settings.displacement),
            sigma=settings.sigma,
            displace=bool(settings.displacement),
        )

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The mean over all steps, summed over a head's stages. Padding has no target to miss."""
        if outputs.shape[-1] != targets.shape[-1]:
            raise SpottingError("Set task.displacement, and leave model.displacement to follow it")
        if self.settings.displacement:
            classes, shown = targets[..., :-1], targets[..., :-1].sum(-1)
            losses = self._cross_entropy(outputs[..., :-1], classes)
            losses = losses + (shown * outputs[..., -1] - targets[..., -1]).square()
        else:
            losses = self._cross_entropy(outputs, targets)
        return losses.mean() * len(outputs) if _is_staged(outputs) else losses.mean()

    @staticmethod
    def scores(logits: Tensor) -> Tensor:
        return _final(logits).softmax(-1)

    def _cross_entropy(self, logits: Tensor, targets: Tensor) -> Tensor:
        logs = logits.log_softmax(-1)
        losses = -targets * logs
        if gamma := self.settings.focal_gamma:
            losses = losses * (1 - logs.exp()).clamp(min=LEAST_DOUBT) ** gamma
        return losses[..., 0] + self.settings.foreground_weight * losses[..., 1:].sum(-1)


def displaced_scores(outputs: Tensor, shown: Tensor) -> Tensor:
    """Each step sends its scores to the step at which it points, where the highest are kept.

    A step that gets none is all zero. Padding, where `shown` [clips, steps] is false, was never
    taught anything and so sends nothing.
    """
    outputs = _final(outputs)
    scores, length = outputs[..., :-1].softmax(-1) * shown[..., None], outputs.shape[1]
    aims = torch.arange(length, device=outputs.device) - outputs[..., -1].round().long()
    index = aims.clamp(0, length - 1)[..., None].expand_as(scores)
    return torch.zeros_like(scores).scatter_reduce(1, index, scores, "amax")


def _is_staged(outputs: Tensor) -> bool:
    return outputs.ndim == 4


def _final(outputs: Tensor) -> Tensor:
    return outputs[-1] if _is_staged(outputs) else outputs
