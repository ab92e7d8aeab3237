"""Values that several annotation formats share."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated

from msgspec import Meta

from spotting.annotations.times import parse_time
from spotting.errors import SpottingError
from spotting.settings import Settings
from spotting.video.opening import VIDEO_SUFFIXES

Milliseconds = Annotated[float, Meta(ge=0, le=1e10)]
FrameNumber = Annotated[int, Meta(ge=0, le=10**9)]

MEDIA_FOLDERS = ("videos", "frames", ".")
ENDINGS = (*VIDEO_SUFFIXES, *map(str.upper, VIDEO_SUFFIXES))
GAME_TIME = re.compile(r"\s*(?:(\d{1,3})\s*[-\u2013]\s*)?(\d+:[\d:.,]+)\s*")


class Part(Settings, frozen=True):
    """One file of a split, which may have its own folder of videos."""

    file: str
    videos: str | None = None


def seconds_of(milliseconds: float) -> Fraction:
    """The time as it was written, not the float that is nearest to it."""
    return Fraction(round(milliseconds * 1000), 1_000_000)


def stated_rate(fps: float | None) -> float | None:
    """Files write -1, 0 or NaN where they do not know it."""
    return fps if fps and 0.001 <= fps <= 100_000 else None


def parse_game_time(text: str, place: object) -> tuple[int | None, Fraction]:
    """The half, if given, and the seconds of `2 - 03:07`."""
    if parsed := _game_time(text):
        return parsed
    raise SpottingError(f"{place}: gameTime {text[:40]!r} is not like '1 - 03:07'")


@lru_cache(maxsize=1 << 13)  # more than a match has seconds
def _game_time(text: str) -> tuple[int | None, Fraction] | None:
    with suppress(ValueError):
        if match := GAME_TIME.fullmatch(text):
            return int(match[1]) if match[1] else None, parse_time(match[2])
    return None


def relative_path(text: str) -> PurePosixPath:
    return PurePosixPath(text.strip().replace("\\", "/"))


def video_stem(path: str) -> str:
    """A path may come without its ending, and a name may hold dots."""
    return path.rpartition(".")[0] if path.lower().endswith(VIDEO_SUFFIXES) else path


def split_file(root: Path, name: str) -> Path:
    """The file `name` under `root`. `val` and `valid` are two spellings of one split."""
    file = root / Path(name).expanduser()
    other = file.with_stem({"val": "valid", "valid": "val"}.get(file.stem, file.stem))
    return other if other.exists() and not file.exists() else file


def find_media(folders: Sequence[Path], name: PurePosixPath) -> Path:
    """The first video or frame folder called `name`, or else where one was expected."""
    if name.root == "//":  # on Windows, even asking whether it exists would call that host
        name = name.relative_to("//")
    guesses = (guess for folder in folders for guess in _guesses(folder, str(name)))
    return Path(next(filter(os.path.exists, guesses), folders[0] / name))


def _guesses(folder: Path, name: str) -> Iterator[str]:
    """Systems differ in how they store accents, and cameras in the case of their endings."""
    stem = video_stem(name)
    ending = name[len(stem) :]
    endings = dict.fromkeys(
        [ending, ending.lower(), ending.upper(), *(ending + e for e in ENDINGS)]
    )
    for form in dict.fromkeys([stem, *(unicodedata.normalize(f, stem) for f in ("NFC", "NFD"))]):
        if os.path.isdir((start := folder / form).parent):  # noqa: PTH112, as it never raises
            yield from (f"{start}{ending}" for ending in endings)
