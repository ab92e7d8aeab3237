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

    def best(self, rows: Integers) -> list[str]:
        return [self.labels[number] for number in self.scores[rows].argmax(1).tolist()]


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
        timeline, path = track.timeline, track.footage.path.absolute()
        scores, heads = split_columns(by_frame(scores, timeline.picks), columns)
        return cls(track.name, columns.classes, timeline, decision, scores, heads, path)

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
        return spots(detections, self.classes, self.frames, self.times, self.heads)

    def labels_under(self, head: str, positions: Integers) -> list[str]:
        return self.heads[head].best(positions)


def by_frame(scores: NDArray[np.float32], picks: Integers) -> NDArray[np.float32]:
    """From the scores of each step. A frame that was shown twice keeps its higher ones."""
    firsts = np.flatnonzero(np.diff(picks, prepend=-1))
    return scores if len(firsts) == len(picks) else np.maximum.reduceat(scores, firsts)


def split_columns(
    scores: NDArray[np.float32], columns: Columns
) -> tuple[NDArray[np.float32], dict[str, Head]]:
    """The scores of background and the classes, and those of each further head."""
    groups = np.split(scores, np.cumsum(columns.sizes)[:-1], axis=1)
    further = map(Head, columns.heads.values(), groups[len(columns.class_sizes) :])
    return groups[0], dict(zip(columns.heads, further, strict=True))


def spots(
    detections: Detections,
    classes: tuple[str, ...],
    frames: Integers,
    times: NDArray[np.float64],
    heads: Mapping[str, Head],
) -> list[Spot]:
    """A detection's position is its row in `frames`, `times` and the scores of the heads."""
    rows = detections.positions
    labels = [classes[label] for label in detections.labels.tolist()]
    noted = {name: head.best(rows) for name, head in heads.items()}
    notes = ({name: noted[name][row] for name in noted} for row in range(len(labels)))
    columns = labels, frames[rows].tolist(), times[rows].tolist(), detections.scores.tolist()
    return list(map(Spot, *columns, notes))
