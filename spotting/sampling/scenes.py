"""What happens when in a video, for labels that a model is to give frame by frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spotting.annotations.vocabulary import IGNORE
from spotting.sampling.tracks import Track
from spotting.video.clock import ROUNDING, Integers

Seconds = NDArray[np.float64]

SLACK = float(ROUNDING) / 2  # a frame whose time is written to the millisecond still has that time


@dataclass(frozen=True, eq=False)
class Scene:
    """A track with all of its spans, whichever of them are sampled."""

    track: Track
    spans: Seconds  # [spans, 2], half-open
    labels: Integers  # [spans, heads]

    @cached_property
    def times(self) -> Seconds:
        """Of each step. Frames without a rate count as a second each."""
        timeline = self.track.timeline
        return timeline.clock.ticks[timeline.picks].astype(np.float64) * float(timeline.clock.tick)

    @cached_property
    def extent(self) -> tuple[float, float]:
        timeline = self.track.timeline
        start, end = timeline.clock.ticks[[timeline.start, timeline.stop]].tolist()
        return float(start * timeline.clock.tick), float(end * timeline.clock.tick)

    def steps_before(self, seconds: float) -> int:
        return int(self.times.searchsorted(seconds - SLACK))

    def labels_at(self, seconds: ArrayLike) -> Integers:
        """[moments, heads]. Of spans that overlap, the one whose middle is nearest wins."""
        moments = np.asarray(seconds, float)[:, None] + SLACK
        inside = (self.spans[:, 0] <= moments) & (moments < self.spans[:, 1])
        distances = np.where(inside, np.abs(self.spans.mean(1) - moments), np.inf)
        nearest = self.labels[distances.argmin(1)]
        return np.where(inside.any(1)[:, None], nearest, IGNORE)

    def segments_after(
        self, seconds: float, count: int, duration: float | None = None
    ) -> tuple[Integers, Seconds]:
        """The labels [count, heads] and lengths [count] of what follows.

        That is whole segments, or else stretches of `duration`, each labelled at its middle. A gap
        is a segment without a label. Past the end of the video, lengths are 0.
        """
        end = self.extent[1]
        if duration:
            edges = np.minimum(seconds + duration * np.arange(count + 1), end)
        else:
            edges = self._changes(seconds, end)[: count + 1]
            edges = np.pad(edges, (0, count + 1 - len(edges)), mode="edge")
        lengths = np.diff(edges)
        labels = self.labels_at(edges[:-1] + lengths / 2)
        return np.where(lengths[:, None] > 0, labels, IGNORE), lengths

    def _changes(self, start: float, end: float) -> Seconds:
        """`start`, each moment after it at which a label changes, and `end`."""
        middles = np.sort(self.spans.mean(1))
        between = (middles[1:] + middles[:-1]) / 2
        edges = np.unique(
            np.r_[start, self.spans.ravel(), between, end].clip(start, max(start, end))
        )
        labels = self.labels_at((edges[1:] + edges[:-1]) / 2)
        changes = edges[1:-1][(labels[1:] != labels[:-1]).any(1)]
        return np.unique(np.r_[edges[0], changes, edges[-1]])
