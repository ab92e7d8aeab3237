"""Sampling a video whose end is not known."""

import logging
import math
from typing import Generic, NamedTuple, TypeVar

from spotting.sampling.timeline import Sampling
from spotting.video.clock import ROUNDING, Clock

log = logging.getLogger(__name__)

T = TypeVar("T")


class Pick(NamedTuple, Generic[T]):
    frame: int
    seconds: float
    picture: T
    steps: int  # for how many it is shown to the model


class Picker(Generic[T]):
    """Picks the frames that a `Timeline` would. `clock` is that of the first few."""

    def __init__(self, sampling: Sampling, clock: Clock) -> None:
        timeline = sampling.timeline(clock)
        assert timeline.rate
        self._rate, self._stride, self._by_time = timeline.rate, timeline.stride, timeline.by_time
        self._if_uneven = sampling.rate_for(clock) if sampling.rates else None
        self._tick = clock.tick
        self._period = float(1 / (clock.rate * clock.tick))
        self._slack = float(min(ROUNDING, 1 / (4 * clock.rate)) / clock.tick)
        self._latest: tuple[int, T] | None = None
        self._steps = self.frames = 0

    def wait(self, frames: int, steps: int) -> float:
        """The most seconds until so many more sampled frames, and then steps, have been picked."""
        period = self._period * float(self._tick)
        spacing = math.ceil(1 / (self._rate * period) - 1e-9) * period
        return frames * spacing + steps / self._rate + (2 if self._by_time else 1) * period

    def feed(self, picture: T, ticks: int) -> Pick[T] | None:
        """Take the frame that appears at `ticks`, and so judge the one before it."""
        pick = self._judge(ticks)
        self._latest = ticks, picture
        self.frames += 1
        return pick

    def finish(self) -> Pick[T] | None:
        if not self._latest:
            return None
        last = self._latest[0]
        mean = last / (self.frames - 1) if self.frames > 1 else self._period
        return self._judge(last + max(1, round(mean)), is_guess=True)

    def _judge(self, end: int, *, is_guess: bool = False) -> Pick[T] | None:
        if not self._latest:
            return None
        (ticks, picture), frame = self._latest, self.frames - 1
        seconds = ticks * float(self._tick.numerator) / self._tick.denominator
        # The clock has judged the first frame, which may be held while sound plays.
        is_uneven = frame and abs(end - ticks - self._period) > self._period / 2 and not is_guess
        if is_uneven and self._if_uneven and not self._by_time:
            log.warning(f"The frame rate changes at {seconds:.3f} s: picking frames by time now")
            self._by_time = self._if_uneven
            self._steps_until(ticks)
        steps = self._steps_until(end) if self._by_time else int(frame % self._stride == 0)
        return Pick(frame, seconds, picture, steps) if steps else None

    def _steps_until(self, ticks: int) -> int:
        """How many more of the even moments have passed. It rounds as `np.arange` does."""
        assert self._by_time
        step = self._slack + 1 / (self._by_time * float(self._tick)) - self._slack
        before = self._steps
        while self._slack + self._steps * step <= ticks:
            self._steps += 1
        return self._steps - before
