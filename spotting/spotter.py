"""A model with its card: everything that it takes to spot events in new video."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import torch
from msgspec.structs import replace
from torch import Tensor
from tqdm import tqdm

from spotting import models
from spotting.annotations import Catalog, read_files
from spotting.augment.layers import InputFormat
from spotting.checkpoint import Card, read_checkpoint
from spotting.devices import choose_device, choose_dtype
from spotting.engine.predict import predict
from spotting.errors import SpottingError
from spotting.kernels.memo import fixed_weights
from spotting.loading.windows import window_batches
from spotting.sampling.tracks import Track, open_tracks
from spotting.scoring.prediction import Prediction
from spotting.sources.base import Source
from spotting.sources.settings import Decoder, DecodeSettings
from spotting.sources.videos import Videos
from spotting.tasks.spot import Spotting


@dataclass
class Spotter:
    network: models.Network
    card: Card
    device: torch.device
    dtype: torch.dtype

    def predict(self, path: str | PathLike[str], *, decoder: Decoder = "auto") -> Prediction:
        """Spot the events of one video file, or of one folder of frames."""
        catalog = read_files(Path(path).expanduser())
        if len(catalog.entries) > 1:
            raise SpottingError(f"{path} holds {len(catalog.entries)} videos: pass one at a time")
        with Videos(self.device, DecodeSettings(decoder)) as source:
            return self.predict_tracks(self.open(catalog), source)[0]

    def open(self, catalog: Catalog) -> list[Track]:
        """The videos of a catalog, at the rate and size that the model was trained on."""
        return open_tracks(catalog, self.card.sampling, self.card.framing)

    def predict_tracks(self, tracks: Sequence[Track], source: Source) -> list[Prediction]:
        card = self.card
        batches = window_batches(tracks, source, card.windows, card.framing, self.form)
        bar = tqdm(
            None, "Spotting", sum(map(len, tracks)), False, unit="frame", delay=1, disable=None
        )
        with bar, self.scoring() as score:
            return [
                Prediction.from_steps(track, card.classes, card.decision, scores)
                for track, scores in predict(score, batches, bar.update)
            ]

    @contextmanager
    def scoring(self) -> Iterator[Callable[[Tensor], Tensor]]:
        """A function from normalised clips to scores, while the weights stay as they are."""
        self.network.eval()
        with torch.no_grad(), fixed_weights():
            yield lambda clips: Spotting.scores(self.network(clips))

    @property
    def form(self) -> InputFormat:
        return InputFormat(self.card.clip_length, self.card.normalize, self.dtype)


def load(checkpoint: str | PathLike[str], *, device: str = "auto", trust: bool = False) -> Spotter:
    """Load a `.pt` file, or the best epoch of a run folder.

    A checkpoint whose model uses a class from outside this package loads only with `trust`,
    because importing that class runs its code.
    """
    card, weights, _ = read_checkpoint(Path(checkpoint).expanduser())
    head = card.model.head.get("_target_")
    own = head in [f"spotting.models.{name}" for name in models.HEADS]
    if not (trust or (own and not card.model.options)):
        raise SpottingError(
            f"{checkpoint} builds its model with {card.model.options if own else head!r}. "
            "Set trust to true if you trust whoever made it."
        )
    chosen = choose_device(device)
    settings = replace(card.model, pretrained=False)
    network = models.build_network(settings, 1 + len(card.classes), card.clip_length)
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise SpottingError(f"The weights of {checkpoint} do not fit its model: {error}") from None
    network.to(chosen).fuse()
    return Spotter(network, card, chosen, choose_dtype(chosen))
