"""Scoring the predictions of a split, as validation and testing do."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta

from spotting.sampling.tracks import Track
from spotting.scoring.detections import Truth
from spotting.scoring.frames import average_precisions, best_threshold, mean
from spotting.scoring.prediction import Prediction
from spotting.settings import Count, Settings


class ScoreSettings(Settings, frozen=True):
    tolerances: Annotated[tuple[Count, ...], Meta(min_length=1)]


class Evaluation(NamedTuple):
    metrics: dict[str, float]  # `mAP` is the one that picks the best epoch
    per_class: dict[str, dict[str, float]]
    threshold: float | None


def evaluate(
    settings: ScoreSettings, tracks: Sequence[Track], predictions: Sequence[Prediction]
) -> Evaluation:
    """Tolerance 0 is scored without suppression, which could only cost it hits."""
    classes, truths = predictions[0].classes, [Truth(t.positions, t.labels) for t in tracks]
    raw = list(zip(truths, (p.candidates for p in predictions), strict=True))
    thinned = list(zip(truths, (p.suppressed for p in predictions), strict=True))
    per_class = {
        f"mAP@{radius}": average_precisions(thinned if radius else raw, classes, radius)
        for radius in settings.tolerances
    }
    metrics = {name: mean(precisions) for name, precisions in per_class.items()}
    loose = [radius for radius in settings.tolerances if radius] or [0]
    metrics["mAP"] = sum(metrics[f"mAP@{radius}"] for radius in loose) / len(loose)
    return Evaluation(metrics, per_class, best_threshold(thinned, max(loose)))
