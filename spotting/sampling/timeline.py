"""The frames of a video that a model sees."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from spotting.settings import Positive, Rate, Settings
from spotting.video.clock import ROUNDING, Clock, Integers

CLOSE_ENOUGH, AS_GOOD = 0.05, 0.02


@dataclass(frozen=True, eq=False)
class Timeline:
    """Frames `start` to `stop` of a video, taken by stride or, if there is a rate, by time."""

    clock: Clock
    start: int
    stop: int
    stride: int = 1
    by_time: float | None = None  # frames per second
    origin: int | None = None  # the frame from which other tools count, if that is not `start`

    @cached_property
    def picks(self) -> Integers:
        """The frame for each step of the model. Frames repeat where the video is too slow."""
        if self.by_time:
            return self.clock.frames_at_rate(self.by_time, self.start, self.stop)
        return np.arange(self.start, self.stop, self.stride)

    @cached_property
    def frames(self) -> Integers:
        """The sampled frames, each once. Scores and tolerances count these."""
        return np.unique(self.picks) if self.by_time else self.picks

    @property
    def rate(self) -> float | None:
        return self.by_time or (float(self.clock.rate / self.stride) if self.clock.timed else None)

    def nearest(self, frames: ArrayLike) -> Integers:
        """Positions in `self.frames`, the earlier on a tie. Counting goes on past either end."""
        frames = np.asarray(frames, np.int64)
        inside = (self.frames[:-1] + self.frames[1:]).searchsorted(2 * frames)
        away = np.maximum(1, self._steps_in(abs(frames - self.frames[inside])))
        return inside + away * ((frames >= self.stop).astype(int) - (frames < self.start))

    @property
    def first_frame(self) -> int:
        """What other tools call frame 0: the first of a video, or of an annotated interval."""
        return self.start if self.origin is None else self.origin

    @property
    def first_step(self) -> int:
        """The number that they give to the first of `picks`."""
        return int(self._steps_in(np.array(self.start - self.first_frame)))

    def _steps_in(self, frames: Integers) -> Integers:
        spacing = float(self.clock.rate) / self.by_time if self.by_time else self.stride
        return np.round(frames / spacing).astype(np.int64)


class Sampling(Settings, frozen=True):
    """Aim at any of `rates`. Without rates or a clock, take `stride`."""

    stride: Positive = 1
    rates: tuple[Rate, ...] = ()

    def timeline(self, clock: Clock, interval: tuple[Fraction, Fraction] | None = None) -> Timeline:
        start, stop = 0, len(clock)
        if interval:
            start = clock.frame_at(interval[0])
            stop = min(stop, clock.frame_at(interval[1] - ROUNDING) + 1)
        if not (self.rates and clock.timed):
            return Timeline(clock, start, stop, self.stride)
        source = float(clock.rate)
        # Halves round down, so that 25 fps at "2 fps" is every 12th frame, as the field has it.
        strides = [max(1, math.ceil(source / rate - 0.501)) for rate in self.rates]
        errors = (abs(source / s / rate - 1) for s, rate in zip(strides, self.rates, strict=True))
        error, stride = min(zip(errors, strides, strict=True), key=self._misfit)
        if error <= CLOSE_ENOUGH and clock.is_steady:
            return Timeline(clock, start, stop, stride)
        return Timeline(clock, start, stop, by_time=self.rate_for(clock))

    def rate_for(self, clock: Clock) -> float:
        """The first of those `rates` that are about the nearest to what `stride` would give."""
        own = clock.usual_rate / self.stride
        nearest = min(self.rates, key=lambda rate: abs(math.log(rate / own)))
        return next(rate for rate in self.rates if abs(rate / nearest - 1) <= 2 * CLOSE_ENOUGH)

    def _misfit(self, candidate: tuple[float, int]) -> tuple[float, ...]:
        """The hundredths by which 59.94 differs from 60 must not decide between two strides."""
        error, stride = candidate
        return max(error, AS_GOOD), stride != self.stride, round(error, 2), stride
