"""Choosing the suppression that scores best."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spotting.scoring.evaluation import ScoreSettings
from spotting.scoring.frames import average_precisions, best_threshold, mean
from spotting.scoring.pairing import Pair
from spotting.scoring.suppression import Rule


class Trial(NamedTuple):
    nms: Rule
    window: int
    score: float  # the figure that picks the best epoch
    threshold: float | None


def choices(rules: Iterable[Rule], windows: Sequence[int]) -> list[tuple[Rule, int]]:
    return [(rule, n) for rule in rules for n in ([0] if rule == "none" else sorted(windows))]


def try_suppression(
    settings: ScoreSettings, candidates: Sequence[Pair], rule: Rule, window: int
) -> Trial:
    pairs = [Pair(entry, listing.suppressed(rule, window)) for entry, listing in candidates]
    videos, classes = [pair.in_frames() for pair in pairs], pairs[0].listing.classes
    if settings.metric == "frames":
        means = [mean(average_precisions(videos, classes, radius)) for radius in settings.radii]
        score = sum(means) / len(means)
    else:
        score = settings.match(pairs).mean()
    return Trial(rule, window, score, best_threshold(videos, max(settings.radii)))
