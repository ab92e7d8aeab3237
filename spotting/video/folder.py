"""A folder of numbered JPEG files, as E2E-Spot extracts them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import simplejpeg

from spotting.errors import SpottingError
from spotting.video.clock import Clock, Integers
from spotting.video.footage import Footage
from spotting.video.picture import Pixels, Size, check_pixels

FRAME_NAME = re.compile(r"(?!\.)(.*?)(\d+)(\.jpe?g)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class FrameFolder(Footage):
    """The file with the lowest number is frame 0."""

    name_format: str
    first: int

    @classmethod
    def open(cls, path: Path, rate: float | None = None) -> Self:
        if not (numbered := frames_in(path)):
            raise SpottingError(f"{path} is a folder without numbered JPEG frames")
        lowest = min(numbered.values(), key=lambda match: int(match[2]))
        prefix, digits, suffix = lowest.groups()
        name_format, first = f"{prefix.replace('%', '%%')}%0{len(digits)}d{suffix}", int(digits)
        for number in range(first, first + len(numbered)):
            if name_format % number not in numbered:
                raise SpottingError(
                    f"{path / (name_format % number)} is missing, "
                    "so the frames after it would not line up with their labels"
                )
        size = _size_of(path / lowest[0], (path / lowest[0]).read_bytes())
        check_pixels(path, size)
        clock = Clock.steady(len(numbered), _stated_rate(path / "fps.txt") or rate)
        return cls(path, clock, size, size.width / size.height, name_format, first)

    def jpegs(self, frames: Integers) -> Iterator[bytes]:
        for frame in frames:
            file = self._file(frame)
            data = file.read_bytes()
            if _size_of(file, data) != self.size:
                raise SpottingError(f"{file} is not the size of the first frame, {self.size}")
            yield data

    def pictures(self, frames: Integers) -> Iterator[Pixels]:
        for frame, jpeg in zip(frames, self.jpegs(frames), strict=True):
            try:
                yield simplejpeg.decode_jpeg(jpeg)
            except ValueError as error:
                raise SpottingError(f"{self._file(frame)} is damaged: {error}") from None

    def keyframe_of(self, frames: Integers) -> Integers:
        return frames

    def _file(self, frame: int) -> Path:
        return self.path / (self.name_format % (self.first + frame))


def frames_in(folder: Path) -> dict[str, re.Match[str]]:
    return frames_among(file.name for file in folder.iterdir())


def frames_among(names: Iterable[str]) -> dict[str, re.Match[str]]:
    """A name with further dots is more often a stray picture, such as a screenshot's."""
    found = {match[0]: match for match in map(FRAME_NAME.fullmatch, names) if match}
    if plain := {name: match for name, match in found.items() if "." not in match[1]}:
        return plain
    uses = Counter(match[1] for match in found.values())
    return {name: match for name, match in found.items() if uses[match[1]] > 1}


def _size_of(file: Path, data: bytes) -> Size:
    end_of_image = b"\xff\xd9"
    try:
        if end_of_image in data[-1024:]:
            return Size(*simplejpeg.decode_jpeg_header(data)[:2])
    except ValueError:
        pass
    raise SpottingError(f"{file} is not a whole JPEG file")


def _stated_rate(file: Path) -> float | None:
    if not file.exists():
        return None
    with suppress(ValueError, ZeroDivisionError):
        frames, slash, seconds = file.read_text(encoding="utf-8-sig").partition("/")
        if math.isfinite(rate := float(frames) / float(seconds if slash else 1)):
            return rate if rate > 0 else None
    raise SpottingError(f"{file} must hold one number, the frames per second")
