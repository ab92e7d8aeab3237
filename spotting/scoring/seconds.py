"""Average-mAP within tolerances in seconds, as SoccerNet defines it.

Its quirks decide the leaderboards, so all are kept.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spotting.video.clock import Integers

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Name = Literal["tight", "loose", "at1", "at2", "at3", "at4", "at5"]
Subset = Literal["all", "visible", "unshown"]

# The full widths of the windows, in seconds.
WIDTHS: dict[str, Sequence[int]] = {"tight": range(1, 6), "loose": range(5, 61, 5)}
WIDTHS |= {f"at{width}": [width] for width in range(1, 6)}
LONGEST = 120 * 60  # seconds of a video that the grid covers
THRESHOLDS = np.linspace(0, 1, 200)
RECALLS = np.arange(11) / 10
# Four of the 17 classes for which the metric was made are never unshown.
UNSHOWN_FACTOR = 17 / 13


class Marks(NamedTuple):
    """The true or the predicted events of one video, in the order of their file."""

    milliseconds: Integers
    labels: Integers
    values: Floats  # a prediction's score; for a true event, 1 if it is visible and else 0


class _Binned(NamedTuple):
    """The marks of all videos by class, video and time, with one left in each bin."""

    places: Integers
    videos: Integers
    labels: Integers
    values: Floats


class Matches:
    """Predictions matched to the truth at each width of a metric."""

    def __init__(
        self, videos: Sequence[tuple[Marks, Marks]], classes: int, metric: Name, grid: int
    ) -> None:
        """`grid` is the number of bins in a second."""
        self.classes = classes
        self.truth = _binned([truth for truth, _ in videos], grid)
        found = _binned([found for _, found in videos], grid)
        self.found = _Binned._make(column[found.values >= 0] for column in found)
        self.hits = [_match(self.truth, self.found, width * grid // 2) for width in WIDTHS[metric]]
        levels = THRESHOLDS.searchsorted(self.found.values, side="right") - 1
        self.cells = self.found.labels * len(THRESHOLDS) + levels

    def precisions(self, subset: Subset = "all", repeats: Integers | None = None) -> Floats:
        """The average precision of each class, with each video counted `repeats` times."""
        truth, found = self.truth, self.found
        events, guesses = np.ones(len(truth.places)), np.ones(len(found.places))
        if repeats is not None:
            events, guesses = events * repeats[truth.videos], guesses * repeats[found.videos]
        if subset != "all":
            events *= truth.values == (subset == "visible")
            guesses *= self._look_visible() == (subset == "visible")
        totals = np.bincount(truth.labels, events, self.classes)[:, None]
        kept = self._reaching(self.cells, guesses)
        right = np.array([self._reaching(self.cells[rows], guesses[rows]) for rows in self.hits])
        precision, recall = right / np.maximum(kept, 1), right / np.maximum(totals, 1)
        curve = np.mean([(precision * (recall >= level)).max(-1) for level in RECALLS], axis=0)
        return curve[0] if len(curve) == 1 else (curve[:-1] + curve[1:]).mean(0) / 2

    def mean(self, subset: Subset = "all", repeats: Integers | None = None) -> float:
        factor = UNSHOWN_FACTOR if subset == "unshown" and len(self.hits) > 1 else 1
        return float(self.precisions(subset, repeats).mean() * factor)

    def merged_sides(self, repeats: Integers | None = None) -> Floats:
        """Where classes 2n and 2n + 1 are an action's two sides, the precision of each action."""
        weights = None if repeats is None else repeats[self.truth.videos]
        counts = np.bincount(self.truth.labels, weights, self.classes).reshape(-1, 2)
        weighted = self.precisions("all", repeats).reshape(-1, 2) * counts
        return weighted.sum(1) / np.maximum(counts.sum(1), 1)

    def _reaching(self, cells: Integers, weights: Floats) -> Floats:
        """How many predictions reach each threshold, [classes, thresholds]."""
        counts = np.bincount(cells, weights, self.classes * len(THRESHOLDS))
        return counts.reshape(self.classes, -1)[:, ::-1].cumsum(1, np.float64)

    def _look_visible(self) -> Flags:
        """Whether the nearest event of each prediction's class and video is visible."""
        truth, found = self.truth, self.found
        if not len(truth.places):
            return np.zeros(len(found.places), bool)
        borders = (truth.places[:-1] + truth.places[1:]) // 2
        nearest = borders.searchsorted(found.places, side="right")
        own = (truth.videos[nearest] == found.videos) & (truth.labels[nearest] == found.labels)
        return own & (truth.values[nearest] == 1)


def bins_of(milliseconds: Integers, grid: int) -> Integers:
    """In floating point, as the official scorer has it: at 25 a second, 1160 ms is bin 28."""
    return (grid * (milliseconds / 1000)).astype(np.int64)


def _binned(marks: Sequence[Marks], grid: int) -> _Binned:
    milliseconds, labels, values = map(np.concatenate, zip(*marks, strict=True))
    videos = np.repeat(np.arange(len(marks)), [len(some.labels) for some in marks])
    bins = np.minimum(bins_of(milliseconds, grid), LONGEST * grid - 1)
    # Each class of each video gets a stretch of its own, out of reach of the others.
    places = (labels * len(marks) + videos) * 4 * LONGEST * grid + bins
    # The last entry of a bin wins, not the strongest.
    distinct, from_end = np.unique(places[::-1], return_index=True)
    rows = len(places) - 1 - from_end
    return _Binned(distinct, videos[rows], labels[rows], values[rows])


def _match(truth: _Binned, found: _Binned, radius: int) -> Integers:
    """The hits: in order of time, each event takes the best free prediction, or the earliest."""
    firsts = found.places.searchsorted(truth.places - radius)
    lasts = found.places.searchsorted(truth.places + radius, side="right")
    firsts, lasts = firsts[lasts > firsts], lasts[lasts > firsts]
    # An event waits only for those just before it that may want the same prediction. So the
    # first events of all such queues choose at once, then the second ones, and so on.
    numbers = np.arange(len(firsts))
    waits = firsts < np.r_[0, lasts][:-1]
    turns = numbers - np.maximum.accumulate(np.where(waits, 0, numbers))
    free = found.values.copy()
    for events in np.split(turns.argsort(), np.bincount(turns).cumsum())[:-1]:
        first, last = firsts[events, None], lasts[events, None]
        rows = np.minimum(first + np.arange((last - first).max()), last - 1)
        free[first[:, 0] + free[rows].argmax(1)] = -1
    return np.flatnonzero(free < 0)
