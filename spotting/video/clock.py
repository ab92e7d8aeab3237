"""When each frame is shown. Seconds become frames here and nowhere else."""

import math
import zlib
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

# Labels and Matroska files keep whole milliseconds, so at 30 fps "33 ms" means frame 1, although
# that frame appears a third of a millisecond later.
ROUNDING = Fraction(1, 1000)
# Encoders begin their sound a little before the pictures, and players leave that out.
SHORTEST_LEAD = Fraction(1, 10)


@dataclass(frozen=True, eq=False)
class Clock:
    """Frame n is shown from `ticks[n]` until `ticks[n + 1]`, and the first appears at 0."""

    ticks: Integers
    tick: Fraction  # seconds
    timed: bool = True  # false for a folder of frames whose rate nobody gave

    @classmethod
    def steady(cls, length: int, rate: float | None) -> Self:
        tick = 1 / Fraction(str(rate)) if rate else Fraction(1)
        return cls(np.arange(length + 1), tick, timed=bool(rate))

    def __len__(self) -> int:
        return len(self.ticks) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Every piece of work takes its video's clock to a worker, and all queue for one pipe."""
        return _unpacked, (self._packed, self.tick, self.timed)

    @property
    def times(self) -> NDArray[np.float64]:
        """The second at which each frame appears, or NaN where the rate is unknown."""
        seconds = self.ticks[:-1] * float(self.tick.numerator) / self.tick.denominator
        return seconds if self.timed else np.full(len(self), np.nan)

    @cached_property
    def duration(self) -> Fraction:
        return int(self.ticks[-1]) * self.tick

    @cached_property
    def rate(self) -> Fraction:
        """Mean frames per second, leaving out the last frame, whose length is a guess."""
        first, last = self._held, max(1, len(self) - 1)
        return (last - first) / (int(self.ticks[last] - self.ticks[first]) * self.tick)

    @property
    def usual_rate(self) -> float:
        """Frames per second while frames keep coming: a screen recording has none while idle."""
        if self.is_steady:
            return float(self.rate)
        steps = np.diff(self.ticks)
        steps = steps[steps > 0]
        return float(1 / (steps[steps < 1.5 * np.median(steps)].mean() * self.tick))

    @property
    def is_steady(self) -> bool:
        """Whether every frame lies within half a frame of where the mean rate puts it."""
        times = self.times[self._held :]
        drift = (times - times[0]) * float(self.rate) - np.arange(len(times))
        return not self.timed or bool(np.abs(drift).max() <= 0.5)

    def frame_at(self, seconds: Fraction) -> int:
        """The frame shown at `seconds`. Past the end, counting goes on at the mean rate."""
        seconds += self._slack
        if seconds > self.duration:
            return len(self) + math.ceil((seconds - self.duration) * self.rate) - 1
        return int(self.ticks.searchsorted(math.ceil(seconds / self.tick))) - 1

    def frames_at_rate(self, rate: float, start: int, stop: int) -> Integers:
        """The frames shown at even steps in time, from frame `start` until frame `stop`."""
        step = 1 / (rate * float(self.tick))
        moments = np.arange(
            self.ticks[start] + float(self._slack / self.tick), self.ticks[stop], step
        )
        return self.ticks.searchsorted(moments).astype(np.int64) - 1

    @cached_property
    def _held(self) -> int:
        """1 if the first frame is held, as it is for early sound. That is no part of the rate."""
        longest = self.ticks[1] - float(SHORTEST_LEAD / 2 / self.tick)
        if len(self) < 3 or self.ticks[2] - self.ticks[1] >= longest:
            return 0
        return int(np.diff(self.ticks[1:]).max() < longest)

    @cached_property
    def _packed(self) -> bytes:
        return zlib.compress(np.diff(self.ticks, prepend=0).astype("<i8").data, 1)

    @cached_property
    def _slack(self) -> Fraction:
        return min(ROUNDING, 1 / (4 * self.rate))


def _unpacked(packed: bytes, tick: Fraction, timed: bool) -> Clock:
    return Clock(np.frombuffer(zlib.decompress(packed), "<i8").cumsum(), tick, timed)
