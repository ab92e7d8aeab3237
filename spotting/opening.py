"""From a checkpoint to a model of its kind."""

from os import PathLike
from pathlib import Path
from typing import Any

from spotting.checkpoint import ClipCard, read_any_checkpoint
from spotting.classifier import Classifier
from spotting.spotter import Spotter


def load(
    checkpoint: str | PathLike[str], *, device: str = "auto", trust: bool = False
) -> Spotter | Any:
    """Load a `.pt` file, or the best epoch of a run folder: a `Spotter`, or else a `Classifier`.

    A checkpoint whose model uses a class from outside this package loads only with `trust`,
    because importing that class runs its code.
    """
    content = read_any_checkpoint(Path(checkpoint).expanduser())
    kind: Any = Classifier if isinstance(content.card, ClipCard) else Spotter
    return kind.of(content, checkpoint, device, trust)
