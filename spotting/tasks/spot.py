"""Spotting: one class, or background, for each frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from torch import Tensor

from spotting.sampling.clips import Clip
from spotting.sampling.targets import event_targets
from spotting.sampling.tracks import Track
from spotting.scoring.detections import Truth
from spotting.scoring.frames import average_precisions, best_threshold, mean
from spotting.scoring.prediction import Prediction
from spotting.settings import Amount, Count, Settings


class SpotSettings(Settings, frozen=True):
    dilate: Count
    foreground_weight: Amount
    tolerances: Annotated[tuple[Count, ...], Meta(min_length=1)]


class Evaluation(NamedTuple):
    metrics: dict[str, float]  # `mAP@n`, and `mAP`: their mean over the tolerances above 0
    per_class: dict[str, dict[str, float]]
    threshold: float | None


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

    def evaluate(self, tracks: Sequence[Track], predictions: Sequence[Prediction]) -> Evaluation:
        """Tolerance 0 is scored without suppression, which could only cost it hits."""
        truths = [Truth(track.positions, track.labels) for track in tracks]
        raw = list(zip(truths, (p.candidates for p in predictions), strict=True))
        thinned = list(zip(truths, (p.suppressed for p in predictions), strict=True))
        per_class = {
            f"mAP@{radius}": average_precisions(thinned if radius else raw, self.classes, radius)
            for radius in self.settings.tolerances
        }
        metrics = {name: mean(precisions) for name, precisions in per_class.items()}
        loose = [radius for radius in self.settings.tolerances if radius] or [0]
        metrics["mAP"] = sum(metrics[f"mAP@{radius}"] for radius in loose) / len(loose)
        return Evaluation(metrics, per_class, best_threshold(thinned, max(loose)))
