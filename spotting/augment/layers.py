"""What is rendered into a model's input."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from spotting.augment.looks import Look
from spotting.settings import Settings


class Layer(NamedTuple):
    """One clip's part in a sample. With mixup, a sample has two."""

    frames: Tensor  # uint8 RGB [n, H, W, 3]
    first: int  # the step of the sample at which they begin; steps without a frame stay zero
    look: Look
    weight: float = 1.0


Layers = Sequence[Sequence[Layer]]


class Normalize(Settings, frozen=True):
    """For RGB in 0 to 1."""

    mean: tuple[float, float, float]
    std: tuple[float, float, float]


class InputFormat(NamedTuple):
    length: int
    normalize: Normalize
    dtype: torch.dtype
