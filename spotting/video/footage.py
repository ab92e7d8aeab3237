"""What video files and folders of frames have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spotting.video.clock import Clock, Integers
from spotting.video.picture import Pixels, Size


@dataclass(frozen=True, eq=False)
class Footage(ABC):
    path: Path
    clock: Clock
    size: Size  # upright
    aspect: float  # width over height, as shown

    def __len__(self) -> int:
        return len(self.clock)

    @property
    def times(self) -> NDArray[np.float64]:
        """The second at which each frame appears."""
        return self.clock.times

    def read(self, frames: Sequence[int] | Integers) -> Pixels:
        """Upright RGB, uint8 [len(frames), H, W, 3]. Frames may come in any order, and repeat."""
        distinct, order = np.unique(np.asarray(frames, np.int64), return_inverse=True)
        if len(outside := distinct[(distinct < 0) | (distinct >= len(self))]):
            raise IndexError(f"{self.path} has {len(self)} frames, so no frame {outside[0]}")
        pixels = np.empty((len(distinct), *self.size, 3), np.uint8)
        for row, picture in enumerate(self.pictures(distinct)):
            pixels[row] = picture
        return pixels[order]

    @abstractmethod
    def pictures(self, frames: Integers) -> Iterator[Pixels]:
        """One picture for each of `frames`, which rise."""

    @abstractmethod
    def keyframe_of(self, frames: Integers) -> Integers:
        """For each frame, the frame at which its decoding has to begin."""
