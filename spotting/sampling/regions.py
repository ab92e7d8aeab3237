"""Where in a video a clip may look: within a labelled span, or before it."""

import math
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from spotting.annotations.vocabulary import IGNORE
from spotting.errors import SpottingError
from spotting.sampling.scenes import SLACK, Scene
from spotting.settings import Amount, Positive, Rate, Settings

ONE_FRAME = 1 / 30
OVERRUN = 1.0  # seconds by which a cut-off may lie past the end
NOISE = 1e-9  # of subtracting seconds


@dataclass(frozen=True, eq=False)
class Region:
    id: str
    scene: Scene
    start: float  # seconds; it holds the frames that appear from here until `end`
    end: float
    span: tuple[float, float]  # of what is to be named
    labels: tuple[int, ...]  # for each head
    text: str = ""

    @cached_property
    def steps(self) -> range:
        """Where no sampled frame appears in it, the last one before."""
        stop = self.scene.steps_before(self.end)
        return range(max(0, min(self.scene.steps_before(self.start), stop - 1)), stop)


class Dropped(NamedTuple):
    id: str
    video: str
    cause: str
    is_unreadable: bool = False


class RegionSettings(Settings, frozen=True):
    """Without a `gap`, a region is the span itself."""

    hop: Positive | None = None
    edit: str | None = None
    gap: Amount | None = None
    observe: Rate | None = None
    context: Literal["frame", "window"] | Amount = "frame"

    def __post_init__(self) -> None:
        if self.gap is not None and (self.hop or not self.observe):
            raise ValueError("With a `gap`, expected seconds to `observe`, and no `hop`")

    def window(self, start: float, end: float) -> tuple[float, float]:
        """The seconds that may be seen of a span."""
        if self.gap is None or self.observe is None:
            return start, end
        return start - self.gap - self.observe, start - self.gap

    def objection(self, region: Region) -> str | None:
        """Why it is dropped, if it is."""
        if self.gap is not None:
            named = {"frame": ONE_FRAME, "window": region.end - region.start}
            least = named[self.context] if isinstance(self.context, str) else self.context
            if region.end < least - NOISE:
                return f"less than {least:.3g} s of video comes before its cut-off"
        is_late = self.gap is not None and region.end > region.scene.extent[1] + OVERRUN
        if is_late or region.start >= region.scene.extent[1] - SLACK:
            return "it lies past the end of its video"
        if not region.steps or region.end <= region.start:
            return "it holds no frame"
        return None

    def tiled(self, region: Region, length: int) -> Iterator[Region]:
        """A region of `length` steps every `hop`, if there is a hop."""
        if not self.hop:
            yield region
            return
        steps, times = region.steps, region.scene.times
        for first in steps[: max(1, len(steps) - length + 1) : self.hop]:
            end = times[first + length] if first + length < steps.stop else region.end
            name = f"{region.id}@{region.scene.track.timeline.picks[first]}"
            yield replace(region, id=name, start=float(times[first]), end=float(end))


def dense_regions(
    scene: Scene,
    every: float,
    seconds: float,
    gap: float | None,
    within: tuple[Fraction, Fraction] | None = None,
) -> list[Region]:
    """Unlabelled windows that end at even steps in time, the last at the end of the video."""
    first, last = np.clip(np.array(within or scene.extent, float), *scene.extent).tolist()
    count = math.ceil((last - first - SLACK) / every)
    nothing, regions = (IGNORE,) * scene.labels.shape[1], []
    for end in np.minimum(first + every * np.arange(1, count + 1), last).tolist():
        span = (max(first, end - seconds), end) if gap is None else (end + gap, end + gap)
        name = f"{scene.track.name}@{end:.3f}"
        regions.append(Region(name, scene, end - seconds, end, span, nothing))
    return [region for region in regions if region.steps]


def users_function(name: str, key: str) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise SpottingError(f"{key}={name} names no function on PYTHONPATH: {error}") from None
