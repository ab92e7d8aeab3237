"""A checkpoint: weights, and a card that says everything about how to use them."""

import pickle
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import torch
from torch import Tensor

from spotting.augment.layers import Normalize
from spotting.errors import SpottingError
from spotting.files import atomic
from spotting.loading.windows import Windows
from spotting.models import ModelSettings
from spotting.sampling.columns import Columns
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from spotting.scoring.prediction import Decision
from spotting.settings import Positive, Settings, convert

FORMAT = 1


class Card(Settings, frozen=True):
    classes: tuple[str, ...]
    model: ModelSettings
    clip_length: Positive
    sampling: Sampling
    framing: Framing
    normalize: Normalize
    windows: Windows
    decision: Decision
    offset: int = 0  # steps by which imported weights fire early
    joint: tuple[str, ...] = ()  # the classes of a second data set, which only training uses
    heads: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    mirror: dict[str, str] = msgspec.field(default_factory=dict)

    @property
    def columns(self) -> Columns:
        return Columns(self.classes, self.joint, self.heads, self.mirror)


class Checkpoint(NamedTuple):
    card: Card
    weights: dict[str, Tensor]
    progress: dict[str, Any] | None = None  # what training needs to go on

    def save(self, path: Path) -> None:
        content = {
            "format": FORMAT,
            "card": msgspec.to_builtins(self.card),
            "weights": self.weights,
            "progress": self.progress,
        }
        with atomic(path) as file:
            torch.save(content, file)


def read_checkpoint(path: Path) -> Checkpoint:
    """Read a file, or a run folder's `best.pt`. Nothing in it is executed."""
    if path.is_dir():
        path /= "best.pt"
    if not path.is_file():
        raise SpottingError(f"There is no checkpoint at {path}")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, OSError, ValueError):
        raise SpottingError(f"{path} is damaged, or is not a checkpoint of plain tensors") from None
    if not isinstance(content, dict) or not {"format", "card", "weights"} <= content.keys():
        raise SpottingError(f"{path} is not a checkpoint written by spotting")
    if content["format"] != FORMAT:
        raise SpottingError(f"{path} has format {content['format']}: upgrade spotting to read it")
    card = convert(content["card"], Card, path)
    return Checkpoint(card, content["weights"], content.get("progress"))
