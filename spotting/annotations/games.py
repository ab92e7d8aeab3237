"""Files that lie one to a game, in a SoccerNet folder or zip, and the names of games' halves."""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from spotting.annotations.fields import relative_path
from spotting.errors import SpottingError
from spotting.files import read_json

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
            for member in sorted(archive.namelist()):
                if (inner := relative_path(member)).match(name):
                    game = str(inner.parent) if inner.parent != PurePosixPath() else ""
                    yield game, Path(f"{path}/{inner}"), _parsed(archive, member)
    except OSError as error:
        raise SpottingError(f"Cannot read {path}: {error.strerror or error}") from None
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # the last, if encrypted
        raise SpottingError(f"Cannot unzip {path}: {error}") from None


def game_name(stated: str, file: Path) -> str:
    """The game of a file that stands by itself: the one it states, or else its folders."""
    return str(relative_path(stated or "/".join(file.absolute().parent.parts[-3:])))


def half_of(video: str) -> tuple[str, int] | None:
    """The game and the half that a video's name stands for."""
    match = HALF.fullmatch(video)
    return (match[1], int(match[2] or 1)) if match else None


def _parsed(archive: ZipFile, member: str) -> Any:
    try:
        return json.loads(archive.read(member))
    except (ValueError, RecursionError) as error:
        raise SpottingError(f"{archive.filename}/{member} is not valid JSON: {error}") from None
