"""A model with its card: everything that it takes to spot events in new video."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from tqdm import tqdm

from spotting import models
from spotting.annotations import Catalog, read_files
from spotting.augment.layers import InputFormat
from spotting.checkpoint import Card, read_checkpoint
from spotting.devices import choose_device, choose_dtype
from spotting.engine.predict import Scores, predict
from spotting.errors import SpottingError
from spotting.kernels.memo import fixed_weights
from spotting.loading.windows import window_batches
from spotting.sampling.tracks import Track, open_tracks
from spotting.scoring.prediction import Prediction
from spotting.sources.base import Source
from spotting.sources.settings import Decoder, DecodeSettings
from spotting.sources.videos import Videos
from spotting.tasks.spot import displaced_scores, frame_scores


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
                Prediction.from_steps(
                    track, card.columns, card.decision, _later(scores, card.offset)
                )
                for track, scores in predict(score, batches, bar.update, card.columns.mirrored())
            ]

    @contextmanager
    def scoring(self) -> Iterator[Callable[[Tensor], Tensor]]:
        """A function from normalised clips to scores, while the weights stay as they are."""
        self.network.eval()
        with torch.no_grad(), fixed_weights():
            yield self._scores

    @property
    def form(self) -> InputFormat:
        return InputFormat(self.card.clip_length, self.card.normalize, self.dtype)

    def _scores(self, clips: Tensor) -> Tensor:
        outputs, columns = self.network(clips), self.card.columns
        if not self.card.model.displacement:
            return frame_scores(outputs, columns)
        shown = clips.flatten(2).any(-1)  # padding is all zero
        return displaced_scores(outputs, columns, shown)


def load(checkpoint: str | PathLike[str], *, device: str = "auto", trust: bool = False) -> Spotter:
    """Load a `.pt` file, or the best epoch of a run folder.

    A checkpoint whose model uses a class from outside this package loads only with `trust`,
    because importing that class runs its code.
    """
    card, weights, _ = read_checkpoint(Path(checkpoint).expanduser())
    if not trust and (foreign := _foreign_part(card.model)):
        raise SpottingError(
            f"{checkpoint} builds its model with {foreign}. "
            "Set trust to true if you trust whoever made it."
        )
    chosen = choose_device(device)
    settings = replace(card.model, pretrained=False)
    network = models.build_network(settings, len(card.columns), card.clip_length)
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise SpottingError(f"The weights of {checkpoint} do not fit its model: {error}") from None
    network.to(chosen).fuse()
    return Spotter(network, card, chosen, choose_dtype(chosen))


def _foreign_part(model: models.ModelSettings) -> str | None:
    """What would make building the model run code, or read files, of the checkpoint's choosing."""
    head = model.head.get("_target_")
    if head not in [f"spotting.models.{name}" for name in models.HEADS]:
        return repr(head)
    if not isinstance(model.backbone, str):
        return repr(model.backbone.get("_target_"))
    return repr(model.options) if model.options else None


def _later(scores: Scores, steps: int) -> Scores:
    """Moved in time, with background where nothing arrives."""
    if not steps:
        return scores
    sources = np.arange(len(scores)) - steps
    inside = (sources >= 0) & (sources < len(scores))
    moved = np.zeros_like(scores)
    moved[inside], moved[~inside, 0] = scores[sources[inside]], 1
    return moved
