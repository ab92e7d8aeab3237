"""Files that lie one to a game, in a SoccerNet folder or zip, and the names of games' halves."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from spotting.annotations.fields import relative_path
from spotting.errors import SpottingError
from spotting.files import parse_json, read_json
from spotting.limits import MOST_MEMBERS, check_size

# As we name a half, as its video file does, and as T-DEED does. `224p` is a whole match.
HALF = re.compile(r"(.+)/(?:(?:half)?([12])(?:_\d+p)?|\d+p)")


def holds_games(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def game_files(path: Path, name: str) -> Iterator[tuple[str, Path, Any]]:
    """The game, the place and the JSON content of each file that matches `name`."""
    if path.is_dir():
        for depth in range(4):
            for file in sorted(path.glob("*/" * depth + name)):
                game = file.parent.relative_to(path).as_posix() if depth else ""
                yield game, file, read_json(file)
        return
    try:
        with ZipFile(path) as archive:
            for inner, member in _members(archive, path, name):
                game = str(inner.parent) if inner.parent != PurePosixPath() else ""
                with archive.open(member) as stream:
                    data = stream.read(member.file_size + 1)  # no more, whatever it really holds
                yield game, (file := Path(f"{path}/{inner}")), parse_json(data, file)
    except OSError as error:
        raise SpottingError(f"Cannot read {path}: {error.strerror or error}") from None
    except (BadZipFile, zlib.error, EOFError, UnicodeError, RuntimeError) as error:  # or encrypted
        raise SpottingError(f"Cannot unzip {path}: {error}") from None


def game_name(stated: str, file: Path) -> str:
    """The game of a file that stands by itself: the one it states, or else its folders."""
    return str(relative_path(stated or "/".join(file.absolute().parent.parts[-3:])))


def half_of(video: str) -> tuple[str, int] | None:
    """The game and the half that a video's name stands for."""
    match = HALF.fullmatch(video)
    return (match[1], int(match[2] or 1)) if match else None


def _members(archive: ZipFile, path: Path, name: str) -> list[tuple[PurePosixPath, ZipInfo]]:
    """Those that match `name`, if together they are within the limits."""
    if len(archive.infolist()) > MOST_MEMBERS:
        raise SpottingError(f"{path} holds over {MOST_MEMBERS:,} files, the limit")
    named = ((relative_path(member.filename), member) for member in archive.infolist())
    members = sorted((pair for pair in named if pair[0].match(name)), key=lambda pair: str(pair[0]))
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for _, member in members):
        # zipfile unpacks the other kinds without any bound.
        raise SpottingError(f"{path} is not packed with the usual Deflate: unpack it first")
    check_size(path, sum(member.file_size for _, member in members), path.stat().st_size)
    return members
