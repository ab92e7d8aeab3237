"""Spotting: one class, or background, for each frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from spotting.sampling.clips import Clip
from spotting.sampling.targets import event_targets
from spotting.settings import Amount, Count, Settings


class SpotSettings(Settings, frozen=True):
    dilate: Count
    foreground_weight: Amount


@dataclass(frozen=True)
class Spotting:
    classes: tuple[str, ...]
    settings: SpotSettings

    def targets(self, clip: Clip) -> NDArray[np.float32]:
        return event_targets(clip, len(self.classes), self.settings.dilate)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Weighted cross-entropy, as the mean over all steps. Padding has no target to miss."""
        losses = -targets * logits.log_softmax(-1)
        return (losses[..., 0] + self.settings.foreground_weight * losses[..., 1:].sum(-1)).mean()

    @staticmethod
    def scores(logits: Tensor) -> Tensor:
        return logits.softmax(-1)
