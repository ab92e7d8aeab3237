"""A timeline as plain data, so that predictions can be scored again without their videos."""

from fractions import Fraction
from itertools import groupby
from typing import Self

import numpy as np
from msgspec import Struct

from spotting.sampling.timeline import Timeline
from spotting.settings import Count, Positive, Rate
from spotting.video.clock import Clock

MOST_FRAMES = 10**8


class TimelineRecord(Struct, omit_defaults=True):
    stride: Positive
    by_time: Rate | None
    start: Count
    stop: Positive
    tick: tuple[Positive, Positive] | None  # in seconds, as a fraction
    durations: list[tuple[Count, Positive]]  # so many ticks each, for so many frames in a row
    origin: Count | None = None

    def __post_init__(self) -> None:
        if not self.start < self.stop <= sum(count for _, count in self.durations) <= MOST_FRAMES:
            raise ValueError(f"Expected start < stop <= frames <= {MOST_FRAMES}")
        if (self.origin or 0) > self.start:
            raise ValueError("Expected origin <= start")

    @classmethod
    def of(cls, timeline: Timeline) -> Self:
        clock = timeline.clock
        return cls(
            timeline.stride,
            timeline.by_time,
            timeline.start,
            timeline.stop,
            clock.tick.as_integer_ratio() if clock.timed else None,
            [(ticks, len(list(run))) for ticks, run in groupby(np.diff(clock.ticks).tolist())],
            timeline.origin,
        )

    def timeline(self) -> Timeline:
        ticks = np.repeat(*np.array([(0, 1), *self.durations]).T).cumsum()
        clock = Clock(ticks, Fraction(*self.tick or (1, 1)), timed=self.tick is not None)
        return Timeline(clock, self.start, self.stop, self.stride, self.by_time, self.origin)
