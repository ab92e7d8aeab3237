"""The parameters of augmentation: drawn here, once for each clip, and applied elsewhere."""

import math
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from spotting.settings import Amount, Settings, Share
from spotting.video import Size

Warp = NDArray[np.float64]  # [2, 3], for (row, column, 1)


class Luck(Protocol):
    def random(self) -> float:
        """From 0 to below 1."""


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
        angle, down = math.radians(self.angle), -1 if self.upend else 1
        cos, sin = math.cos(angle) / self.zoom, math.sin(angle) / self.zoom
        y, x = self.top + (canvas.height - 1) / 2, self.left + (canvas.width - 1) / 2
        row, column = y + self.pan[0] * canvas.height, x + self.pan[1] * canvas.width
        return np.array(
            [
                [down * cos, sin, row - down * cos * y - sin * x],
                [-down * sin, cos, column + down * sin * y - cos * x],
            ]
        )


class Jitter(Settings, frozen=True):
    """With probability `p`, a value between `low` and `high`."""

    p: Share
    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise ValueError("Expected low <= high")

    def draw(self, random: Luck, otherwise: float) -> float:
        chance, share = random.random(), random.random()
        return self.low + (self.high - self.low) * share if chance < self.p else otherwise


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

    def draw(self, random: Luck, size: Size, canvas: Size) -> Look:
        return Look(
            top=self._edge(random, size.height - canvas.height),
            left=self._edge(random, size.width - canvas.width),
            flip=random.random() < self.flip,
            blur=self.blur.draw(random, 0.0),
            hue=self.hue.draw(random, 0.0),
            saturation=self.saturation.draw(random, 1.0),
            brightness=self.brightness.draw(random, 1.0),
            contrast=self.contrast.draw(random, 1.0),
            upend=random.random() < self.upend,
            angle=self.rotation.draw(random, 0.0) + 90 * self._quarters(random),
            zoom=self.zoom.draw(random, 1.0),
            pan=(self.pan.draw(random, 0), self.pan.draw(random, 0)),
        )

    def _edge(self, random: Luck, spare: int) -> int:
        share = random.random()
        return int(share * (spare + 1)) if self.random_crop and spare > 0 else spare // 2

    def _quarters(self, random: Luck) -> int:
        return int(1 + 3 * random.random()) * (random.random() < self.quarter_turn)


NEVER = Jitter(0, 1, 1)
CROP_ONLY = Augment(True, 0, 0, 0, NEVER, NEVER, NEVER, NEVER, NEVER, NEVER, NEVER, NEVER, 0)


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
