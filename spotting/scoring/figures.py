"""A metric's figures for a set of videos, and how much they owe to the choice of videos."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from spotting.scoring import frames
from spotting.scoring.evaluation import ScoreSettings
from spotting.scoring.pairing import Pair
from spotting.scoring.seconds import Floats, Subset
from spotting.video.clock import Integers

SUBSETS: tuple[Subset, ...] = ("visible", "unshown")


class Figures(NamedTuple):
    means: dict[str, float]
    per_class: dict[str, dict[str, float]]
    videos: list[str]
    # The main figures once more, with each video counted a given number of times.
    resampled: Mapping[str, Callable[[Integers], float]]


def measure(settings: ScoreSettings, pairs: Sequence[Pair], *, team: bool = False) -> Figures:
    classes, names = pairs[0].listing.classes, [pair.entry.name for pair in pairs]
    if settings.metric == "frames":
        videos = [pair.in_frames() for pair in pairs]
        radii = {f"mAP@{radius}": radius for radius in settings.tolerances}
        per_class = {k: frames.average_precisions(videos, classes, n) for k, n in radii.items()}
        means = {key: frames.mean(precisions) for key, precisions in per_class.items()}
        resampled = {key: frames.Resampled(videos, radius) for key, radius in radii.items()}
        return Figures(means, per_class, names, resampled)

    matches = settings.match(pairs)
    columns: dict[str, Floats] = {"average_mAP": matches.precisions()}
    means = {"average_mAP": matches.mean()}
    again: dict[str, Callable[[Integers], float]] = {"average_mAP": partial(matches.mean, "all")}
    for subset in SUBSETS:
        columns[f"average_mAP_{subset}"] = matches.precisions(subset)
        means[f"average_mAP_{subset}"] = matches.mean(subset)
    if team:
        sided = settings.match(pairs, by_side=True)
        columns["team_mAP"] = sided.merged_sides()
        means["team_mAP"] = float(columns["team_mAP"].mean())
        again["team_mAP"] = lambda repeats: float(sided.merged_sides(repeats).mean())
    per_class = {k: dict(zip(classes, c.tolist(), strict=True)) for k, c in columns.items()}
    return Figures(means, per_class, names, again)


def bootstrap(
    figures: Figures, videos: Sequence[str], samples: int, seed: int
) -> dict[str, Floats]:
    """Each main figure on so many draws of `videos`, with replacement.

    The draws depend only on `videos` and `seed`, so two sets of predictions can share them.
    """
    generator = np.random.default_rng(seed)
    numbers = {name: number for number, name in enumerate(videos)}
    rows = np.array([numbers.get(name, len(videos)) for name in figures.videos])
    values: dict[str, list[float]] = {key: [] for key in figures.resampled}
    for _ in range(samples):
        drawn = generator.integers(len(videos), size=len(videos))
        repeats = np.bincount(drawn, minlength=len(videos) + 1)[rows]
        for key, figure in figures.resampled.items():
            values[key].append(figure(repeats))
    return {key: np.array(drawn) for key, drawn in values.items()}


def interval(values: Floats, confidence: float) -> list[float]:
    """The percentile interval."""
    return np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
