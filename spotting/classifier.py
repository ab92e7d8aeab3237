"""A model with its card: everything that it takes to name clips, or what will follow them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import torch
from msgspec.structs import replace
from tqdm import tqdm

from spotting.annotations import Catalog, read_files
from spotting.annotations.loose_spans import is_listing, read_listing
from spotting.annotations.spans import spans_of, under_head
from spotting.augment.layers import InputFormat
from spotting.checkpoint import Checkpoint, ClipCard, read_checkpoint, take_weights
from spotting.devices import choose_device, choose_dtype
from spotting.errors import SpottingError, some
from spotting.kernels.memo import fixed_weights
from spotting.loading.regions import pick_batches
from spotting.models.clips import ClipNetwork, build_clip_network
from spotting.sampling.features import require_maker
from spotting.sampling.regions import Region, dense_regions
from spotting.sampling.selection import OnError, Opener, Selection, Selector
from spotting.scoring.labels import Labels, Scores
from spotting.sources.base import Source
from spotting.sources.features import Features
from spotting.sources.settings import Decoder, DecodeSettings, decoding
from spotting.sources.videos import Videos
from spotting.tasks.label import clip_scores
from spotting.trust import require_trust

log = logging.getLogger(__name__)

SECONDS_BETWEEN_GUESSES = 1.0


@dataclass
class Classifier:
    network: ClipNetwork
    card: ClipCard
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def load(
        cls, checkpoint: str | PathLike[str], *, device: str = "auto", trust: bool = False
    ) -> Self:
        """As `spotting.load`, for this kind of model alone."""
        content = read_checkpoint(Path(checkpoint).expanduser(), ClipCard)
        return cls.of(content, checkpoint, device, trust)

    @classmethod
    def of(cls, content: Checkpoint[ClipCard], origin: object, device: str, trust: bool) -> Self:
        card, chosen = content.card, choose_device(device)
        if not trust:
            require_trust(origin, {"model": card.model, "regions": card.regions})
        network = new_network(card, pretrained=False)
        take_weights(network, content.weights, origin)
        network.to(chosen).fuse()
        return cls(network, card, chosen, choose_dtype(chosen))

    def predict(
        self,
        path: str | PathLike[str],
        *,
        every: float | None = None,
        features: str | PathLike[str] | None = None,
        decoder: Decoder = "auto",
    ) -> Labels:
        """Name a video, each of a folder, or each clip or segment that a file lists.

        With `every`, name a window that ends every so many seconds instead. An anticipator does
        that on any video without segments. A model that was trained on features reads them from
        the folder `features`.
        """
        given = Path(path).expanduser()
        catalog = read_listing(given, self.card.reading) if is_listing(given) else read_files(given)
        folder = Path(features).expanduser() if features else None
        selection = self.select(catalog, every=every, features=folder)
        with self.source(decoding(decoder)) as source:
            scores = self.scores(selection.regions, source)
        return Labels(self.card.vocabulary, selection.regions, scores, selection.dropped)

    def select(
        self,
        catalog: Catalog,
        *,
        every: float | None = None,
        features: Path | None = None,
        on_error: OnError = "raise",
    ) -> Selection:
        """The regions of a catalog, as the model was trained to see them."""
        card = self.card
        if bool(card.features) != bool(features):
            need = "the folder of its `features`" if card.features else "videos, not `features`"
            raise SpottingError(f"This model needs {need}")
        if every is not None and not every >= 0.001:
            raise SpottingError(f"every={every} is not a number of seconds from 0.001 up")
        opener = Opener(card.sampling, card.framing, features, on_error)
        is_bare = all(entry.events is None for entry in catalog.entries)
        if card.regions.gap is not None and is_bare:
            every = every or SECONDS_BETWEEN_GUESSES
        selector = Selector(card.vocabulary, card.regions, card.clips.length, opener)
        spans = spans_of([under_head(catalog, card.vocabulary.heads)])
        selection = selector.select(spans)
        if not every and (unknown := card.vocabulary.unknown(spans)):
            names = some(dict.fromkeys(unknown))
            log.warning(f"{len(unknown)} are not scored: the model has no class {names}")
        if every:
            window = every, card.seconds, card.regions.gap
            ranges = {entry.name: entry.interval for entry in catalog.entries}
            regions = [
                region
                for scene in selection.scenes
                for region in dense_regions(scene, *window, ranges[scene.track.name])
            ]
            broken = [each for each in selection.dropped if each.is_unreadable]
            selection = Selection(regions, broken, selection.scenes)
        if odd := [t for t in selection.tracks if features and t.size.width != card.features]:
            raise SpottingError(f"{odd[0].footage.path} must have {card.features} features a row")
        require_maker(selection.tracks, card.maker, "the features that the model was trained on")
        return selection

    def source(self, settings: DecodeSettings) -> Source:
        return Features(self.device) if self.card.features else Videos(self.device, settings)

    def scores(self, regions: Sequence[Region], source: Source) -> Scores:
        """[regions, classes] of the learned heads: the mean over each region's views."""
        card, sizes = self.card, self.card.vocabulary.sizes
        picks = [card.clips.clip(region) for region in regions]
        sums, counts = np.zeros((len(picks), sum(sizes)), np.float32), np.zeros((len(picks), 1))
        bar = tqdm(None, "Labelling", len(picks), False, unit="clip", delay=1, disable=None)
        with bar, self.scoring():
            for inputs, rows in pick_batches(picks, source, card.windows, card.framing, self.form):
                np.add.at(sums, rows, clip_scores(self.network(inputs), sizes).cpu().numpy())
                np.add.at(counts, rows, 1)
                bar.update(rows[-1] + 1 - bar.n)
        return (sums / counts).astype(np.float32)

    @contextmanager
    def scoring(self) -> Iterator[None]:
        self.network.eval()
        with torch.no_grad(), fixed_weights():
            yield

    @property
    def form(self) -> InputFormat:
        return InputFormat(self.card.clips.length, self.card.normalize, self.dtype)


def new_network(card: ClipCard, *, pretrained: bool | str) -> ClipNetwork:
    model, outputs = replace(card.model, pretrained=pretrained), sum(card.vocabulary.sizes)
    stepwise = card.kind == "anticipate"
    return build_clip_network(
        model, card.clips, outputs + card.imitated, stepwise=stepwise, given=card.features
    )
