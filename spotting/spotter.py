"""A model with its card: everything that it takes to spot events in new video."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from tqdm import tqdm

from spotting import models
from spotting.annotations import Catalog, read_files
from spotting.augment.layers import InputFormat
from spotting.checkpoint import Card, Checkpoint, read_checkpoint, take_weights
from spotting.devices import choose_device, choose_dtype
from spotting.engine.predict import later, predict
from spotting.errors import SpottingError
from spotting.graphs import replaying
from spotting.inference.inputs import Time, within
from spotting.inference.live import Live
from spotting.kernels.memo import fixed_weights
from spotting.loading.windows import Failed, window_batches
from spotting.sampling.tracks import Track, open_tracks
from spotting.scoring.prediction import Prediction
from spotting.sources.base import Source
from spotting.sources.settings import Decoder, decoding
from spotting.sources.videos import Videos
from spotting.tasks.spot import displaced_scores, frame_scores
from spotting.trust import require_trust
from spotting.video import Clock, Size

BATCHES_WORTH_A_GRAPH = 24  # recording one takes as long as three of them

Score = Callable[[Tensor], Tensor]

_rehearsed: set[torch.device] = set()


@dataclass
class Spotter:
    network: models.Network
    card: Card
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def of(cls, content: Checkpoint[Card], origin: object, device: str, trust: bool) -> Self:
        card = content.card
        if not trust:
            require_trust(origin, card.model)
        chosen, settings = choose_device(device), replace(card.model, pretrained=False)
        network = models.build_network(settings, len(card.columns), card.clip_length)
        take_weights(network, content.weights, origin)
        network.to(chosen).fuse()
        return cls(network, card, chosen, choose_dtype(chosen))

    def predict(
        self,
        path: str | PathLike[str],
        *,
        start: Time | None = None,
        end: Time | None = None,
        decoder: Decoder = "auto",
    ) -> Prediction:
        """Spot the events of one video file, or of one folder of frames.

        `start` and `end` are seconds, or text such as "1:23.4". Frames and times in the result
        still count from the start of the file.
        """
        catalog = read_files(Path(path).expanduser())
        if len(catalog.entries) > 1:
            raise SpottingError(f"{path} holds {len(catalog.entries)} videos: pass one at a time")
        tracks = self.open(within(catalog, start, end))
        with Videos(self.device, decoding(decoder)) as source:
            return self.predict_tracks(tracks, source)[0]

    def live(self, fps: float | Fraction) -> Live:
        """Something to feed with the frames of one video, of which `fps` make a second."""
        if not 0 < fps <= 100_000:
            raise SpottingError(f"fps={fps} is not a frame rate")
        return Live(self, Clock(np.arange(2), 1 / Fraction(str(fps))))

    def open(self, catalog: Catalog) -> list[Track]:
        """The videos of a catalog, at the rate and size that the model was trained on."""
        tracks = open_tracks(catalog, self.card.sampling, self.card.framing)
        for track in tracks:
            if track.entry.interval and not track.timeline.clock.timed:
                raise SpottingError(
                    f"A time range needs the frame rate, in {track.footage.path}/fps.txt"
                )
        return tracks

    def predict_tracks(self, tracks: Sequence[Track], source: Source) -> list[Prediction]:
        with progress(sum(map(len, tracks))) as bar, self.scoring(tracks) as score:
            return list(self.predictions(score, tracks, source, bar.update))

    def predictions(
        self,
        score: Score,
        tracks: Sequence[Track],
        source: Source,
        advance: Callable[[int], object],
        failed: Failed | None = None,
    ) -> Iterator[Prediction]:
        """Each as soon as it is done. Draw on them within the `scoring` that gave `score`."""
        card, columns = self.card, self.card.columns
        batches = window_batches(tracks, source, card.windows, card.framing, self.form, failed)
        for track, scores in predict(score, batches, advance, columns.mirrored()):
            yield Prediction.from_steps(track, columns, card.decision, later(scores, card.offset))

    @contextmanager
    def scoring(self, tracks: Sequence[Track] = ()) -> Iterator[Score]:
        """A function from normalised clips to scores, while the weights stay as they are.

        For `tracks` that are long enough to repay it, and not being read yet, it is a CUDA graph.
        """
        self.network.eval()
        with torch.no_grad(), fixed_weights():
            if (shape := self._commonest_batch(tracks)) and self.network.can_be_recorded:
                example = torch.zeros(shape, dtype=self.dtype, device=self.device)
                yield replaying(self.scores, example)
            elif self.network.can_be_recorded and self.device not in _rehearsed:
                _rehearsed.add(self.device)
                with rehearsing(self.scores, self.form, self.device) as score:
                    yield score
            else:
                yield self.scores

    @property
    def form(self) -> InputFormat:
        return InputFormat(self.card.clip_length, self.card.normalize, self.dtype)

    def scores(self, clips: Tensor) -> Tensor:
        """From normalised clips to [clips, steps, columns]. Call it within `scoring`."""
        outputs, columns = self.network(clips), self.card.columns
        if not self.card.model.displacement:
            return frame_scores(outputs, columns)
        shown = clips.flatten(2).any(-1)  # padding is all zero
        return displaced_scores(outputs, columns, shown)

    def _commonest_batch(self, tracks: Sequence[Track]) -> tuple[int, ...] | None:
        length, windows, counts = self.card.clip_length, self.card.windows, Counter[Size]()
        for track in tracks:
            overlapping = max(0, len(track) / length - 1) / (1 - windows.overlap)
            counts[self.card.framing.canvas(track.size)] += round(1 + overlapping) << windows.flip
        for canvas, count in counts.most_common(1):
            if count >= BATCHES_WORTH_A_GRAPH * windows.batch_size:
                return windows.batch_size, length, *canvas, 3
        return None


@contextmanager
def rehearsing(score: Score, form: InputFormat, device: torch.device) -> Iterator[Score]:
    """A model's first call loads its kernels. That is done while the first frames are decoded."""
    with ThreadPoolExecutor(1) as beside:
        example = torch.zeros(1, form.length, 64, 64, 3, dtype=form.dtype, device=device)
        rehearsal = beside.submit(torch.no_grad()(score), example)

        def afterwards(clips: Tensor) -> Tensor:
            wait([rehearsal])
            return score(clips)

        yield afterwards


def progress(steps: int) -> tqdm:
    return tqdm(None, "Spotting", steps, False, unit="frame", delay=1, disable=None)


def load(checkpoint: str | PathLike[str], *, device: str = "auto", trust: bool = False) -> Spotter:
    """As `spotting.load`, for this kind of model alone."""
    return Spotter.of(read_checkpoint(Path(checkpoint).expanduser()), checkpoint, device, trust)
