"""What a spotter made of one video."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spotting.sampling.timeline import Timeline
from spotting.sampling.tracks import Track
from spotting.scoring.detections import Detections
from spotting.scoring.suppression import Rule, suppress
from spotting.settings import Count, Settings, Share
from spotting.video.clock import Integers


class Decision(Settings, frozen=True):
    """How per-frame scores become events."""

    nms: Rule
    window: Count
    threshold: Share | None  # None until validation has chosen one


class Spot(NamedTuple):
    label: str
    frame: int  # counted in the source video
    seconds: float  # NaN for a folder of frames without a rate
    score: float


@dataclass(frozen=True, eq=False)
class Prediction:
    name: str
    classes: tuple[str, ...]
    timeline: Timeline
    decision: Decision
    scores: NDArray[np.float32]  # [len(frames), 1 + len(classes)], background first

    @classmethod
    def from_steps(
        cls, track: Track, classes: tuple[str, ...], decision: Decision, scores: NDArray[np.float32]
    ) -> Self:
        """From the scores of each step. A frame that was shown twice keeps its higher ones."""
        timeline = track.timeline
        if len(timeline.frames) < len(timeline.picks):
            scores = np.maximum.reduceat(scores, timeline.picks.searchsorted(timeline.frames))
        return cls(track.name, classes, timeline, decision, scores)

    @property
    def frames(self) -> Integers:
        """The frame of the source video to which each row of `scores` belongs."""
        return self.timeline.frames

    @cached_property
    def times(self) -> NDArray[np.float64]:
        return self.timeline.clock.times[self.frames]

    @property
    def events(self) -> list[Spot]:
        """What was found: the suppressed detections that reach the threshold, in order of time."""
        confident = self.suppressed.scores >= (self.decision.threshold or 0)
        return self.spots(self.suppressed.select(confident))

    @property
    def candidates(self) -> Detections:
        return Detections.from_scores(self.scores)

    @cached_property
    def suppressed(self) -> Detections:
        return suppress(self.candidates, self.decision.nms, self.decision.window)

    def spots(self, detections: Detections) -> list[Spot]:
        labels = [self.classes[label] for label in detections.labels.tolist()]
        frames, times = self.frames[detections.positions], self.times[detections.positions]
        return list(map(Spot, labels, frames.tolist(), times.tolist(), detections.scores.tolist()))
