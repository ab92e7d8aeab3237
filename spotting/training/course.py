"""What a kind of run has to say for itself. The rest of a run is the same for all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch

from spotting.augment.layers import InputFormat
from spotting.engine.fit import Trainer
from spotting.engine.step import Loss
from spotting.engine.team import Team
from spotting.loading.batches import Loader
from spotting.sampling.tracks import Track
from spotting.sources.base import Source
from spotting.training.folder import Row
from spotting.training.recipe import Recipe


class Results(NamedTuple):
    metrics: dict[str, Any]  # `test` and `per_class` if there is anything to score
    summary: str  # of those, for people
    write: Callable[[Path], None]  # the predictions, into a run's folder
    examples: Callable[[], Iterator[Sequence[str]]]  # a header, and then rows


class Model(Protocol):
    network: Any
    card: Any

    @property
    def form(self) -> InputFormat: ...


class Lessons(Protocol):
    """A new model on one rank, and how it is taught and examined."""

    @property
    def model(self) -> Model: ...
    @property
    def loss(self) -> Loss: ...

    def validate(self, trainer: Trainer, epoch: int) -> Row: ...
    def test(self) -> Results: ...


class Course(Protocol):
    """A recipe with its opened data. It is sent to every rank."""

    @property
    def recipe(self) -> Recipe: ...
    @property
    def monitor(self) -> str:
        """The validation score that picks the best epoch."""

    def epoch(self, split: str, source: Source, form: InputFormat) -> tuple[Loader, int]:
        """A loader, and the samples in an epoch. Only training's are random and augmented."""

    def tracks(self, split: str) -> list[Track]: ...
    def digests(self) -> Mapping[str, str]: ...
    def supply(self, device: torch.device) -> AbstractContextManager[Source]: ...
    def begin(self, team: Team, source: Source, *, pretrained: bool) -> Lessons: ...
