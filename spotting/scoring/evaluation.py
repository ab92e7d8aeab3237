"""Scoring the predictions of a split, as validation and testing do."""

import logging
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from spotting.sampling.tracks import Track
from spotting.scoring import seconds
from spotting.scoring.detections import Truth
from spotting.scoring.frames import average_precisions, best_threshold, mean
from spotting.scoring.listing import SIDES, TEAM, Listing
from spotting.scoring.pairing import Pair
from spotting.scoring.prediction import Prediction
from spotting.settings import Count, Settings

log = logging.getLogger(__name__)

Metric = Literal["frames"] | seconds.Name
Grid = Annotated[int, Meta(gt=0, le=10_000)]  # bins in a second


class ScoreSettings(Settings, frozen=True):
    metric: Metric
    tolerances: Annotated[tuple[Count, ...], Meta(min_length=1)]
    grid: Grid | None

    def __post_init__(self) -> None:
        if self.metric != "frames" and not self.grid:
            raise ValueError(
                f"metric={self.metric} depends on its grid: choose a dataset=NAME that has one, "
                "or set grid to the number of bins in a second"
            )

    @property
    def radii(self) -> list[int]:
        """The tolerances in frames by which epochs and suppressions are compared."""
        return [radius for radius in self.tolerances if radius] or [0]

    def match(self, pairs: Sequence[Pair], *, by_side: bool = False) -> seconds.Matches:
        """For the metrics in seconds."""
        assert self.metric != "frames" and self.grid
        classes = len(pairs[0].listing.classes) * (2 if by_side else 1)
        videos = [pair.in_time(by_side=by_side) for pair in pairs]
        if late := sum((t.milliseconds >= 1000 * seconds.LONGEST).sum() for t, _ in videos):
            log.warning(f"metric={self.metric} puts {late} events past 120 minutes in its last bin")
        return seconds.Matches(videos, classes, self.metric, self.grid)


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
    if settings.metric == "frames":
        metrics["mAP"] = sum(metrics[f"mAP@{n}"] for n in settings.radii) / len(settings.radii)
    else:
        pairs = [Pair(t.entry, Listing.of(p)) for t, p in zip(tracks, predictions, strict=True)]
        matches = settings.match(pairs)
        per_class["average_mAP"] = dict(zip(classes, matches.precisions().tolist(), strict=True))
        metrics["mAP"] = metrics["average_mAP"] = matches.mean()
        if _have_sides(pairs, predictions[0]):
            metrics["team_mAP"] = float(settings.match(pairs, by_side=True).merged_sides().mean())
    for head in predictions[0].heads:
        if hits := _hits(head, tracks, predictions):
            metrics[f"{head}_accuracy"] = sum(hits) / len(hits)
    return Evaluation(metrics, per_class, best_threshold(thinned, max(settings.radii)))


def _have_sides(pairs: Sequence[Pair], prediction: Prediction) -> bool:
    teams = {event.notes.get(TEAM) for pair in pairs for event in pair.entry.events or ()}
    return TEAM in prediction.heads and {*teams, *prediction.heads[TEAM].labels} == set(SIDES)


def _hits(head: str, tracks: Sequence[Track], predictions: Sequence[Prediction]) -> list[bool]:
    """Whether the head is right on the frame of each true event that has one of its labels."""
    hits = []
    for track, prediction in zip(tracks, predictions, strict=True):
        said = prediction.labels_under(head, track.positions.clip(max=len(prediction.frames) - 1))
        true = (event.notes.get(head) for event in track.entry.events or ())
        known = prediction.heads[head].labels
        hits += [label == note for label, note in zip(said, true, strict=True) if note in known]
    return hits
