"""Values that several annotation formats share."""

import os
import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Annotated

from msgspec import Meta

from spotting.errors import SpottingError
from spotting.video.opening import VIDEO_SUFFIXES

Milliseconds = Annotated[float, Meta(ge=0, le=1e10)]
FrameNumber = Annotated[int, Meta(ge=0, le=10**9)]

GAME_TIME = re.compile(r"\s*(?:(\d+)\s*-\s*)?(\d+):(\d\d?)\s*")


def seconds_of(milliseconds: float) -> Fraction:
    """The time as it was written, not the float that is nearest to it."""
    return Fraction(round(milliseconds * 1000), 1_000_000)


def parse_game_time(text: str, file: Path) -> tuple[int | None, Fraction]:
    """The half, if given, and the seconds of `2 - 03:07`."""
    if not (match := GAME_TIME.fullmatch(text)):
        raise SpottingError(f"{file}: gameTime {text!r} is not like '1 - 03:07'")
    return int(match[1]) if match[1] else None, Fraction(int(match[2]) * 60 + int(match[3]))


def relative_path(text: str) -> PurePosixPath:
    return PurePosixPath(text.strip().replace("\\", "/"))


def split_file(root: Path, name: str) -> Path:
    """The file `name` under `root`. `val` and `valid` are two spellings of one split."""
    file = root / Path(name).expanduser()
    other = file.with_stem({"val": "valid", "valid": "val"}.get(file.stem, file.stem))
    return other if other.exists() and not file.exists() else file


def find_media(folders: Sequence[Path], name: PurePosixPath) -> Path:
    """The first video or frame folder called `name`, or else where one was expected."""
    endings = ("", *VIDEO_SUFFIXES, *map(str.upper, VIDEO_SUFFIXES))
    guesses = (f"{folder / name}{ending}" for folder in folders for ending in endings)
    return Path(next(filter(os.path.exists, guesses), folders[0] / name))
