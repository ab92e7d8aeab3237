"""A checkpoint: weights, and a card that says everything about how to use them."""

import pickle
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar, overload

import msgspec
import torch
from torch import Tensor, nn

from spotting.annotations.loose_spans import Reading
from spotting.annotations.vocabulary import Vocabulary
from spotting.augment.layers import Normalize
from spotting.errors import SpottingError
from spotting.files import atomic
from spotting.loading.regions import Views
from spotting.loading.windows import Windows
from spotting.models import ModelSettings
from spotting.sampling.columns import Columns
from spotting.sampling.framing import Framing
from spotting.sampling.picking import PickSettings
from spotting.sampling.regions import RegionSettings
from spotting.sampling.timeline import Sampling
from spotting.scoring.prediction import Decision
from spotting.settings import Count, Positive, Rate, Settings, convert
from spotting.tasks.label import Submission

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


class ClipCard(Settings, frozen=True):
    kind: Literal["classify", "anticipate"]
    vocabulary: Vocabulary
    model: ModelSettings
    regions: RegionSettings
    clips: PickSettings
    sampling: Sampling
    framing: Framing
    normalize: Normalize
    windows: Views
    seconds: Rate  # of a region in training, on average
    priors: tuple[float, ...]  # each learned class's share in training
    features: Positive | None  # their width, if they are read from files
    imitated: Count  # further outputs, which learned a teacher's features
    submission: Submission | None
    reading: Reading = Reading()
    maker: str = ""  # of the features, if we extracted them


C = TypeVar("C", bound=Card | ClipCard)


class Checkpoint(NamedTuple, Generic[C]):
    card: C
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


@overload
def read_checkpoint(path: Path) -> Checkpoint[Card]: ...
@overload
def read_checkpoint(path: Path, kind: type[C]) -> Checkpoint[C]: ...
def read_checkpoint(path: Path, kind: type = Card) -> Checkpoint[Any]:
    """One whose card is of this `kind`."""
    if not isinstance((checkpoint := read_any_checkpoint(path)).card, kind):
        holds, wanted = ("spots events", "names clips")[:: -1 if kind is Card else 1]
        raise SpottingError(f"{path} holds a model that {holds}, but this needs one that {wanted}")
    return checkpoint


def read_any_checkpoint(path: Path) -> Checkpoint[Any]:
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
    if not isinstance(content["weights"], dict):
        raise SpottingError(f"{path} is damaged: its weights have no names")
    names_clips = isinstance(content["card"], dict) and "kind" in content["card"]
    card: Any = convert(content["card"], ClipCard if names_clips else Card, path)
    return Checkpoint(card, content["weights"], content.get("progress"))


def take_weights(network: nn.Module, weights: dict[str, Tensor], origin: object) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise SpottingError(f"The weights of {origin} do not fit its model: {error}") from None
