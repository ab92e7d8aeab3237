"""Which frames of a region make its clip."""

import math
from dataclasses import replace
from random import Random
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from spotting.annotations.times import LATEST
from spotting.sampling.regions import Region, users_function
from spotting.sampling.scenes import SLACK, Seconds
from spotting.sampling.tracks import Track
from spotting.settings import Positive, Rate, Settings
from spotting.video.clock import Integers

Anchor = Literal["random", "first", "centre", "last"]

SHARES = {"first": 0.0, "centre": 0.5, "random": 0.5, "last": 1 - 1e-9}


class Pick(NamedTuple):
    """A clip of a region. Where that is too short, its first or last frame repeats."""

    region: Region
    steps: list[int]  # of the track, never falling
    valid: slice  # the part that is not such a repeat

    @property
    def track(self) -> Track:
        return self.region.scene.track

    @property
    def lead(self) -> int:
        return 0

    @property
    def frames(self) -> Integers:
        return self.region.scene.track.timeline.picks.take(self.steps)

    @property
    def times(self) -> Seconds:
        """The second at which each of its frames appears."""
        return self.region.scene.times.take(self.steps)

    def frame_labels(self, ahead: float = 0) -> Integers:
        """[length, heads]: what happens at each of its frames, or so many seconds later."""
        return self.region.scene.labels_at(self.times + ahead)

    def future_segments(
        self, count: int, duration: float | None = None
    ) -> tuple[Integers, Seconds]:
        """The labels and the lengths of what follows its region: see `Scene.segments_after`."""
        return self.region.scene.segments_after(self.region.end, count, duration)


class Subclips(Settings, frozen=True):
    frames: Positive | None
    stride: Positive


class PickSettings(Settings, frozen=True):
    length: Positive
    pick: Literal["segments", "strided"]
    anchor: Anchor
    rate: Rate | None = None
    subclips: Subclips = Subclips(None, 1)
    edit: str | None = None

    def __post_init__(self) -> None:
        if self.rate and self.pick == "segments":
            raise ValueError("A `rate` needs pick=strided: segments cover the whole region")
        if self.subclips.stride > 1 and not self.subclips.frames:
            raise ValueError("A stride of subclips needs their `frames`")
        if (self.subclips.frames or 1) > self.length:
            raise ValueError("Expected subclips no longer than the clip")

    @property
    def rows(self) -> NDArray[np.int64]:
        """[steps, frames]: where each step lies in a clip. The last ends where the clip does."""
        frames = self.subclips.frames or 1
        starts = np.arange(self.length - frames, -1, -self.subclips.stride)[::-1]
        return starts[:, None] + np.arange(frames)

    def clip(self, region: Region, random: Random | None = None) -> Pick:
        """Without `random`, as in evaluation, a random anchor is the centre."""
        if self.edit and random:
            edited = users_function(self.edit, "clips.edit")(region, random)
            region = edited if edited and edited.steps else region  # its turn cannot stay empty
        chance = random if self.anchor == "random" else None
        pick = self._by_segment if self.pick == "segments" else self._strided
        steps = pick(region, chance)
        if not (lacking := self.length - len(steps)):
            return Pick(region, steps, slice(0, self.length))
        if self.pick == "segments" or self.anchor == "last":
            return Pick(region, steps[:1] * lacking + steps, slice(lacking, self.length))
        return Pick(region, steps + steps[-1:] * lacking, slice(0, len(steps)))

    def _by_segment(self, region: Region, random: Random | None) -> list[int]:
        """Edges need not fall between frames, or the remainder would never be seen."""
        steps, share = region.steps, SHARES[self.anchor]
        if len(steps) <= self.length:
            return list(steps)
        size = len(steps) / self.length
        places = (n + (random.random() if random else share) for n in range(self.length))
        return [steps[min(int(place * size), len(steps) - 1)] for place in places]

    def _strided(self, region: Region, random: Random | None) -> list[int]:
        steps, share = region.steps, random.random() if random else SHARES[self.anchor]
        if not self.rate:
            first = int(share * (max(0, len(steps) - self.length) + 1))
            return list(steps[first : first + self.length])
        times = region.scene.times[steps.start : steps.stop]
        count = min(self.length, math.floor((times[-1] - times[0] + SLACK) * self.rate) + 1)
        offsets = np.arange(count) / self.rate
        begin = times[-1] - offsets[-1]
        if self.anchor != "last":
            begin = times[int(share * max(1, times.searchsorted(begin + SLACK)))]
        nearest = (times[:-1] + times[1:]).searchsorted(2 * (begin + offsets))
        return (steps.start + nearest).tolist()


class Future(Settings, frozen=True):
    """A further clip of a sample, which no model of ours is shown.

    Its region is as long as the sample's, and starts `offset` seconds after that ends. Or it is
    the `same`, or the labelled `span`. With `whole`, the clip is all of its sampled frames.
    """

    offset: Annotated[float, msgspec.Meta(ge=-LATEST, le=LATEST)] | Literal["same", "span"]
    anchor: Anchor = "first"
    whole: bool = False

    def clip(self, pick: Pick, settings: PickSettings, seed: int) -> Pick:
        region = pick.region
        if isinstance(self.offset, str):
            start, end = region.span if self.offset == "span" else (region.start, region.end)
        else:
            start, end = (
                region.end + self.offset + n * (region.end - region.start) for n in (0, 1)
            )
        region = replace(region, start=start, end=max(end, region.scene.extent[0] + 2 * SLACK))
        if self.whole:
            return Pick(region, list(region.steps), slice(0, len(region.steps)))
        anchored = msgspec.structs.replace(settings, anchor=self.anchor, edit=None)
        return anchored.clip(region, Random(f"{seed} {region.id} {pick.steps}"))
