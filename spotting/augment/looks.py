"""The parameters of augmentation: drawn here, once for each clip, and applied elsewhere."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spotting.settings import Amount, Settings, Share
from spotting.video import Size

Warp = NDArray[np.float64]  # [2, 3], for (row, column, 1)


class Look(NamedTuple):
    """How a clip is shown. The defaults change nothing."""

    top: int = 0  # of the crop; negative where the frame is smaller than the canvas
    left: int = 0
    flip: bool = False
    blur: float = 0.0  # the deviation of a 5 x 5 Gaussian, in pixels
    hue: float = 0.0  # in turns
    saturation: float = 1.0
    brightness: float = 1.0
    contrast: float = 1.0
    upend: bool = False
    angle: float = 0.0  # in degrees, anticlockwise before the flip
    zoom: float = 1.0
    pan: tuple[float, float] = (0.0, 0.0)  # down and right, as shares of the canvas

    def warp(self, canvas: Size) -> Warp | None:
        """From a pixel of the crop to the place that it shows instead, both counted in the frame.

        The crop's middle is the pivot. Past the frame, its edge repeats.
        """
        if (self.upend, self.angle, self.zoom, self.pan) == (False, 0, 1, (0, 0)):
            return None
        cos, sin = (part(math.radians(self.angle)) / self.zoom for part in (math.cos, math.sin))
        matrix = np.array([[cos, sin], [-sin, cos]]) * (-1 if self.upend else 1, 1)
        middle = (self.top, self.left) + (np.array(canvas) - 1) / 2
        return np.c_[matrix, middle + np.multiply(self.pan, canvas) - matrix @ middle]


class Jitter(Settings, frozen=True):
    """With probability `p`, a value between `low` and `high`."""

    p: Share
    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise ValueError("Expected low <= high")

    def draw(self, random: np.random.Generator, otherwise: float) -> float:
        chance, value = random.random(), random.uniform(self.low, self.high)
        return value if chance < self.p else otherwise


class Augment(Settings, frozen=True):
    random_crop: bool
    flip: Share
    upend: Share
    quarter_turn: Share
    rotation: Jitter
    zoom: Jitter
    pan: Jitter
    blur: Jitter
    hue: Jitter
    saturation: Jitter
    brightness: Jitter
    contrast: Jitter
    mixup: Amount  # both parameters of the Beta distribution; 0 for none

    def __post_init__(self) -> None:
        if self.zoom.low <= 0:
            raise ValueError("Expected a zoom above 0")

    def draw(self, random: np.random.Generator, size: Size, canvas: Size) -> Look:
        place = random.random(2)
        look = centred(size, canvas)
        if self.random_crop:
            top, left = (
                int(share * (side - view + 1)) if side > view else middle
                for share, side, view, middle in zip(place, size, canvas, look[:2], strict=True)
            )
            look = Look(top, left)
        return look._replace(
            flip=random.random() < self.flip,
            blur=self.blur.draw(random, look.blur),
            hue=self.hue.draw(random, look.hue),
            saturation=self.saturation.draw(random, look.saturation),
            brightness=self.brightness.draw(random, look.brightness),
            contrast=self.contrast.draw(random, look.contrast),
            upend=random.random() < self.upend,
            angle=self.rotation.draw(random, look.angle) + 90 * self._quarters(random),
            zoom=self.zoom.draw(random, look.zoom),
            pan=(self.pan.draw(random, 0), self.pan.draw(random, 0)),
        )

    def _quarters(self, random: np.random.Generator) -> int:
        return int(random.integers(1, 4)) * (random.random() < self.quarter_turn)


def centred(size: Size, canvas: Size) -> Look:
    return Look((size.height - canvas.height) // 2, (size.width - canvas.width) // 2)


def views(size: Size, canvas: Size, *, flip: bool, multi_crop: bool) -> list[Look]:
    """The looks whose scores prediction averages. Further crops go to the longer side's ends."""
    middle = centred(size, canvas)
    down, across = size.height - canvas.height, size.width - canvas.width
    crops = [middle]
    if multi_crop and across >= max(down, 1):
        crops += [middle._replace(left=0), middle._replace(left=across)]
    elif multi_crop and down > 0:
        crops += [middle._replace(top=0), middle._replace(top=down)]
    return [
        crop._replace(flip=mirror) for crop, mirror in product(crops, (False, True)[: 1 + flip])
    ]
