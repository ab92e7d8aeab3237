"""Arrays of features that stand in for videos: `<video>.npy`, with a row for each step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from spotting.annotations import Entry
from spotting.errors import SpottingError
from spotting.files import atomic, read_json, write_json
from spotting.sampling.record import TimelineRecord
from spotting.sampling.timeline import Timeline
from spotting.sampling.tracks import Track
from spotting.settings import convert
from spotting.video import Clock, Footage, Size
from spotting.video.clock import Integers
from spotting.video.picture import Pixels


class FeatureCard(msgspec.Struct):
    """`<video>.npy.json`, beside features that we extracted."""

    timeline: TimelineRecord
    origin: str  # names the video's content, the weights and the options


@dataclass(frozen=True, eq=False)
class FeatureFile(Footage):
    """Its size is 1 by the number of features."""

    def pictures(self, frames: Integers) -> Iterator[Pixels]:
        raise SpottingError(f"{self.path} holds features, not pictures")

    def keyframe_of(self, frames: Integers) -> Integers:
        return frames


def feature_file(folder: Path, video: str) -> Path:
    parts = [part for part in Path(video).parts if part not in ("/", "..")]
    return Path(f"{folder.joinpath(*parts)}.npy")


def open_features(entry: Entry, folder: Path, rate: float | None) -> Track:
    """An array without our card has `rate` rows in a second."""
    path = feature_file(folder, entry.name)
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole array of numbers"
        raise SpottingError(f"Cannot read the features {path}: {cause}") from None
    if getattr(array, "ndim", 0) != 2 or not array.size or array.dtype.kind != "f":
        raise SpottingError(f"{path} must hold floats as [steps, features]")
    if card := read_card(path):
        timeline = card.timeline.timeline()
    elif rate:
        timeline = Timeline(Clock.steady(len(array), rate), 0, len(array))
    else:
        raise SpottingError(f"Set dataset.feature_rate to the rows in a second of {path}")
    if len(timeline.picks) != len(array):
        raise SpottingError(f"{path} has {len(array)} rows, but its card counts others")
    size, nothing = Size(1, array.shape[1]), np.zeros(0, np.int64)
    footage = FeatureFile(path.absolute(), timeline.clock, size, 1)
    return Track(entry.name, footage, timeline, size, nothing, nothing, replace(entry, events=None))


def read_card(path: Path) -> FeatureCard | None:
    file = path.with_suffix(".npy.json")
    return convert(read_json(file), FeatureCard, file) if file.exists() else None


def write_features(path: Path, rows: NDArray[np.floating], card: FeatureCard) -> None:
    """The array comes last, and so is never there without its own card."""
    path.unlink(missing_ok=True)
    write_json(path.with_suffix(".npy.json"), card)
    with atomic(path) as file:
        np.save(file, rows)
