"""The shape and colour of a video's pictures."""

from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


class Size(NamedTuple):
    height: int
    width: int

    def turned(self, quarter_turns: int) -> "Size":
        return Size(self.width, self.height) if quarter_turns % 2 else self


class Picture(msgspec.Struct, frozen=True):
    """How the first picture of a file is stored."""

    size: Size
    quarter_turns: int  # anticlockwise, to stand it upright
    pixel_aspect: float
    pixel_format: str
    matrix: int  # FFmpeg's AVColorSpace
    full_range: bool
    interlaced: bool
