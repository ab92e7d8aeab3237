"""The shape and colour of a video's pictures."""

import math
from typing import NamedTuple, Self

import av
import msgspec
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from spotting.errors import SpottingError

Pixels = NDArray[np.uint8]

MOST_PIXELS = 8192 * 8192
TOO_LARGE = "more pixels than the limit of 8192 x 8192"


class Size(NamedTuple):
    height: int
    width: int

    def turned(self, quarter_turns: int) -> "Size":
        return Size(self.width, self.height) if quarter_turns % 2 else self


def check_pixels(path: object, size: Size) -> None:
    if math.prod(size) > MOST_PIXELS:
        raise SpottingError(f"{path} has frames of {size.width} x {size.height}: {TOO_LARGE}")


class Picture(msgspec.Struct, frozen=True):
    """How the first picture of a file is stored."""

    size: Size
    quarter_turns: int  # anticlockwise, to stand it upright
    mirrored: bool  # left to right, once it stands
    pixel_aspect: float
    pixel_format: str
    matrix: int  # FFmpeg's AVColorSpace
    full_range: bool
    interlaced: bool

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: av.VideoStream) -> Self:
        quarter_turns, mirrored = _orientation(frame)
        return cls(
            size=Size(frame.height, frame.width),
            quarter_turns=quarter_turns,
            mirrored=mirrored,
            pixel_aspect=float(stream.sample_aspect_ratio or 1),
            pixel_format=frame.format.name,
            matrix=int(frame.colorspace),
            full_range=frame.color_range == ColorRange.JPEG,
            interlaced=bool(frame.interlaced_frame),
        )

    @property
    def aspect(self) -> float:
        """Width over height, as shown."""
        stored = self.size.width * self.pixel_aspect / self.size.height
        return 1 / stored if self.quarter_turns % 2 else stored

    def upright(self, stored: Pixels) -> Pixels:
        turned = np.rot90(stored, self.quarter_turns)
        return turned[:, ::-1] if self.mirrored else turned


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    """The display matrix takes (x, y) to (ax + cy, bx + dy). PyAV's angle takes a mirror for a
    half turn.
    """
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 0, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    mirrored = a * d < b * c
    return round(math.atan2(-b, -a if mirrored else a) / (math.pi / 2)) % 4, mirrored
