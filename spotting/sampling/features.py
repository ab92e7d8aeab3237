"""Arrays of features that stand in for videos: `<video>.npy`, with a row for each step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from spotting.annotations import Entry
from spotting.annotations.fields import video_stem
from spotting.errors import SpottingError
from spotting.files import atomic, read_json, write_json
from spotting.sampling.record import TimelineRecord
from spotting.sampling.timeline import Timeline
from spotting.sampling.tracks import Track
from spotting.settings import convert
from spotting.video import Clock, Footage, Size
from spotting.video.clock import Integers
from spotting.video.folder import frames_in
from spotting.video.picture import Pixels


class FeatureCard(msgspec.Struct):
    """`<video>.npy.json`, beside features that we extracted."""

    timeline: TimelineRecord
    origin: str  # names the video's content, and after a space the weights and the options
    video: str  # where that was
    size: int  # as `size_of` gives it, which a copy shares


@dataclass(frozen=True, eq=False)
class FeatureFile(Footage):
    """Its size is 1 by the number of features."""

    maker: str  # empty for an array from elsewhere

    def pictures(self, frames: Integers) -> Iterator[Pixels]:
        raise SpottingError(f"{self.path} holds features, not pictures")

    def keyframe_of(self, frames: Integers) -> Integers:
        return frames


def feature_file(folder: Path, video: str) -> Path:
    parts = [part for part in Path(video).parts if part not in ("/", "..")]
    return Path(f"{folder.joinpath(*parts)}.npy")


def find_features(entries: Sequence[Entry], folder: Path) -> list[Path]:
    """By each video's name. Extraction names a video from the folder that it was given, which may
    lie higher or lower, so next best is the one file that was made from a path that ends alike.
    """
    files = [feature_file(folder, entry.name) for entry in entries]
    if all(file.exists() for file in files):
        return files
    made_from = defaultdict(list)
    for file in folder.rglob("*.npy"):
        if card := read_card(file):
            for ending in _endings(Path(card.video), 1):
                made_from[ending].append(file)

    def likeliest(entry: Entry, named: Path) -> Path:
        endings = _endings(entry.path.absolute(), len(Path(entry.name).parts))
        found = next(filter(None, map(made_from.get, endings)), [])
        return found[0] if len(found) == 1 and not named.exists() else named

    return list(map(likeliest, entries, files))


def size_of(video: Path) -> int:
    """The bytes of a file, or the frames of a folder."""
    if video.is_dir():
        return len(frames_in(video))
    return video.stat().st_size


def _endings(video: Path, shortest: int) -> Iterator[tuple[str, ...]]:
    """Its last so many parts, from all of them down."""
    parts = Path(video_stem(str(video))).parts
    return (parts[start:] for start in range(len(parts) - shortest + 1))


def maker_of(track: Track) -> str:
    return track.footage.maker if isinstance(track.footage, FeatureFile) else ""


def require_maker(tracks: Sequence[Track], maker: str, like: object) -> None:
    if maker and (odd := [track for track in tracks if maker_of(track) not in ("", maker)]):
        raise SpottingError(
            f"{odd[0].footage.path} was extracted with another checkpoint, `extract` or `every` "
            f"than {like}"
        )


def open_features(entry: Entry, path: Path, rate: float | None) -> Track:
    """An array without our card has `rate` rows in a second."""
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole array of numbers"
        raise SpottingError(f"Cannot read the features {path}: {cause}") from None
    if getattr(array, "ndim", 0) != 2 or not array.size or array.dtype.kind != "f":
        raise SpottingError(f"{path} must hold floats as [steps, features]")
    if card := read_card(path):
        if entry.path.exists() and size_of(entry.path) != card.size:
            raise SpottingError(f"{path} was extracted from another video than {entry.path} is now")
        timeline = card.timeline.timeline()
    elif rate:
        timeline = Timeline(Clock.steady(len(array), rate), 0, len(array))
    else:
        raise SpottingError(f"Set dataset.feature_rate to the rows in a second of {path}")
    if len(timeline.picks) != len(array):
        raise SpottingError(f"{path} has {len(array)} rows, but its card counts others")
    size, nothing = Size(1, array.shape[1]), np.zeros(0, np.int64)
    maker = card.origin.partition(" ")[2] if card else ""
    footage = FeatureFile(path.absolute(), timeline.clock, size, 1, maker)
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
