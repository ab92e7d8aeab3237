"""What a spotter made of one video."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spotting.sampling.columns import Columns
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
    notes: Mapping[str, str]  # its label under each further head


class Head(NamedTuple):
    labels: tuple[str, ...]
    scores: NDArray[np.float32]  # [frames, labels]: the chance of an event with each label


@dataclass(frozen=True, eq=False)
class Prediction:
    name: str
    classes: tuple[str, ...]
    timeline: Timeline
    decision: Decision
    scores: NDArray[np.float32]  # [len(frames), 1 + len(classes)], background first
    heads: Mapping[str, Head] = field(default_factory=dict)
    path: Path | None = None  # of the video, or of its folder of frames

    @classmethod
    def from_steps(
        cls, track: Track, columns: Columns, decision: Decision, scores: NDArray[np.float32]
    ) -> Self:
        """From the scores of each step. A frame that was shown twice keeps its higher ones."""
        timeline = track.timeline
        if len(timeline.frames) < len(timeline.picks):
            scores = np.maximum.reduceat(scores, timeline.picks.searchsorted(timeline.frames))
        groups = np.split(scores, np.cumsum(columns.sizes)[:-1], axis=1)
        further = map(Head, columns.heads.values(), groups[len(columns.class_sizes) :])
        heads = dict(zip(columns.heads, further, strict=True))
        path = track.footage.path.absolute()
        return cls(track.name, columns.classes, timeline, decision, groups[0], heads, path)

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
        noted = {head: self.labels_under(head, detections.positions) for head in self.heads}
        notes = ({head: noted[head][row] for head in noted} for row in range(len(labels)))
        columns = labels, frames.tolist(), times.tolist(), detections.scores.tolist()
        return list(map(Spot, *columns, notes))

    def labels_under(self, head: str, positions: Integers) -> list[str]:
        labels, scores = self.heads[head]
        return [labels[number] for number in scores[positions].argmax(1).tolist()]
