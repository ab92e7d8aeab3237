"""The predicted events of one video, as a file lists them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spotting.errors import SpottingError
from spotting.sampling.record import TimelineRecord
from spotting.sampling.timeline import Timeline
from spotting.scoring.detections import Detections
from spotting.scoring.prediction import Prediction
from spotting.scoring.seconds import bins_of
from spotting.scoring.suppression import REMOVED, Rule, rescore
from spotting.video.clock import Clock, Integers

TEAM, SIDES = "team", ("left", "right")


@dataclass(frozen=True, eq=False)
class Listing:
    name: str
    classes: tuple[str, ...]  # what `labels` count
    labels: Integers
    scores: NDArray[np.float64]
    sides: Integers  # in `SIDES`, or -1
    frames: Integers | None = None  # of the source video with a timeline, and else sampled ones
    milliseconds: Integers | None = None
    rate: float | None = None  # of the sampled frames
    timeline: Timeline | None = None  # only our own files and exports record it

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        """The events that remain after a prediction's suppression."""
        (positions, labels, scores), timeline = prediction.suppressed, prediction.timeline
        frames, sides = timeline.frames[positions], np.full(len(labels), -1)
        if TEAM in prediction.heads:
            sides = sides_of(prediction.labels_under(TEAM, positions))
        name, classes = prediction.name, prediction.classes
        return cls(name, classes, labels, scores, sides, frames, None, timeline.rate, timeline)

    @classmethod
    def empty(cls, name: str) -> Self:
        none = np.zeros(0, np.int64)
        return cls(name, (), none, np.zeros(0), none, none, none)

    def positions(self) -> Integers:
        """The sampled frame of each event."""
        if self.frames is None:
            raise SpottingError(
                f"The predictions for {self.name!r} give times, and no frames. They can be scored "
                "with metric=tight, loose or at1, and exported as osl or soccernet."
            )
        return self.timeline.nearest(self.frames) if self.timeline else self.frames

    def steps(self) -> Integers:
        """As `positions`, but evenly spaced in time, which is how other tools count."""
        positions = self.positions()
        return steps_of(positions, self.timeline) if self.timeline else positions

    def source(self) -> dict[str, TimelineRecord]:
        """What an export adds, so that its `steps` can be turned back into frames."""
        return {"sampled_from": TimelineRecord.of(self.timeline)} if self.timeline else {}

    def in_time(self) -> tuple[Self, Integers]:
        """The events in the order in which a submission lists them, and their milliseconds.

        SoccerNet's scorer keeps the last entry of a bin, so ours go from the weakest up. Those of
        other tools stay as they are, and get the official figure.
        """
        if self.milliseconds is not None:
            return self, self.milliseconds
        assert self.frames is not None
        if not self.rate:
            raise SpottingError(f"The predictions for {self.name!r} give no fps, and so no times")
        if not self.timeline:
            return self, np.rint(self.frames * 1000 / self.rate).astype(np.int64)
        order = self.scores.argsort(kind="stable")
        return self.select(order), milliseconds_of(self.frames[order], self.timeline.clock)

    def suppressed(self, rule: Rule, window: int, grid: int | None = None) -> Self:
        """Without frames, `window` counts bins of `grid`.

        Our models name one side for a frame. Those of other tools have a class for each side.
        """
        if rule == "none":
            return self
        if self.frames is None and self.milliseconds is not None and grid:
            positions = bins_of(self.milliseconds, grid)
        else:
            positions = self.positions()
        kinds = self.labels if self.timeline else self.labels * (len(SIDES) + 1) + self.sides + 1
        scores = rescore(Detections(positions, kinds, self.scores), rule, window)
        return replace(self, scores=scores).select(scores != REMOVED)

    def with_classes(self, classes: tuple[str, ...]) -> Self:
        """Number the classes as listed, and leave out the events of any other."""
        numbers = [classes.index(name) if name in classes else -1 for name in self.classes]
        labels = np.array(numbers, np.int64)[self.labels]
        return replace(self, classes=classes, labels=labels).select(labels >= 0)

    def select(self, rows: NDArray[np.bool_] | Integers) -> Self:
        return replace(
            self,
            labels=self.labels[rows],
            scores=self.scores[rows],
            sides=self.sides[rows],
            frames=None if self.frames is None else self.frames[rows],
            milliseconds=None if self.milliseconds is None else self.milliseconds[rows],
        )


def sides_of(teams: Iterable[str | None]) -> Integers:
    return np.array([SIDES.index(team) if team in SIDES else -1 for team in teams], np.int64)


def steps_of(positions: Integers, timeline: Timeline) -> Integers:
    """The first step that shows each sampled frame. Counting goes on past the end."""
    beyond = (positions - len(timeline.frames) + 1).clip(min=0)
    steps = timeline.picks.searchsorted(timeline.frames[positions - beyond])
    return timeline.first_step + steps + beyond


def origin_of(timeline: Timeline) -> Integers:
    """The millisecond from which other tools count."""
    return milliseconds_of(np.array([timeline.first_frame]), timeline.clock)


def milliseconds_of(frames: Integers, clock: Clock) -> Integers:
    """When frames appear. Past the end, counting goes on at the mean rate."""
    inside = np.minimum(frames, len(clock) - 1)
    seconds = clock.times[inside] + (frames - inside) / float(clock.rate)
    return np.rint(seconds * 1000).astype(np.int64)
