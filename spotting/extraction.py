"""A classifier's features at even steps through whole videos, to train on later."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from spotting.classifier import Classifier
from spotting.errors import SpottingError
from spotting.loading.regions import Views, pick_batches
from spotting.sampling.features import FeatureCard, feature_file, read_card, size_of, write_features
from spotting.sampling.picking import PickSettings
from spotting.sampling.record import TimelineRecord
from spotting.sampling.regions import Region
from spotting.sampling.scenes import SLACK, Scene
from spotting.sampling.timeline import Timeline
from spotting.sampling.tracks import Track
from spotting.sources.base import Source
from spotting.video import Video

Layer = Literal["backbone", "head"]


@dataclass(frozen=True)
class Extractor:
    """A row describes the step, or under `head` the window, that ends on its frame.

    So no row owes anything to a later frame.
    """

    classifier: Classifier
    layer: Layer
    every: float | None  # seconds; by default, each sampled frame

    def extract(self, scenes: Sequence[Scene], source: Source, folder: Path) -> int:
        """Write what `folder` lacks of these videos' features, and return how many that were."""
        if self.classifier.card.features:
            raise SpottingError("This model was trained on features, so it cannot extract any")
        maker = self._maker()
        cards = {scene: self._card(scene.track, maker) for scene in scenes}
        files = {scene: feature_file(folder, scene.track.name) for scene in scenes}
        due = [scene for scene in scenes if _is_due(files[scene], cards[scene])]
        with self.classifier.scoring():
            for scene in tqdm(due, "Extracting", unit="video", delay=1, disable=None):
                write_features(files[scene], self._rows(scene, source), cards[scene])
        return len(due)

    def _rows(self, scene: Scene, source: Source) -> NDArray[np.float16]:
        card, network, clips = self.classifier.card, self.classifier.network, self._clips()
        picks = [clips.clip(region) for region in self._regions(scene)]
        views = Views(False, False, card.windows.batch_size * card.clips.length // clips.length)
        form, rows = self.classifier.form._replace(length=clips.length), []
        for inputs, _ in pick_batches(picks, source, views, card.framing, form):
            if self.layer == "backbone":
                features = network.step_features(inputs[:, None])
            else:
                features = network.states(network.step_features(inputs[:, network.rows]))
            rows.append(features[:, -1].half().cpu().numpy())
        return np.concatenate(rows)

    def _clips(self) -> PickSettings:
        clips = self.classifier.card.clips
        if self.layer == "head":
            return clips
        if not clips.subclips.frames and self.classifier.card.model.shift != "none":
            raise SpottingError("This backbone mixes a clip's frames, so extract its head")
        return PickSettings(clips.rows.shape[1], "strided", "last", clips.rate)

    def _regions(self, scene: Scene) -> Iterator[Region]:
        clock = scene.track.timeline.clock
        for frame in self._timeline(scene.track).picks:
            end = float(int(clock.ticks[frame]) * clock.tick) + 2 * SLACK
            yield Region("", scene, end - self.classifier.card.seconds, end, (end, end), ())

    def _timeline(self, track: Track) -> Timeline:
        timeline = track.timeline
        skip = max(1, round((self.every or 0) * (timeline.rate or 1)))
        if timeline.by_time:
            return replace(timeline, by_time=timeline.by_time / skip)
        return replace(timeline, stride=timeline.stride * skip)

    def _maker(self) -> str:
        digest = hashlib.blake2b(f"{self.layer} {float(self.every or 0)}".encode())
        for tensor in self.classifier.network.state_dict().values():
            digest.update(tensor.cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    def _card(self, track: Track, maker: str) -> FeatureCard:
        footage = track.footage
        content = footage.key if isinstance(footage, Video) else footage.path.stat().st_mtime_ns
        timeline = TimelineRecord.of(self._timeline(track))
        path = footage.path.absolute()
        return FeatureCard(timeline, f"{content} {maker}", str(path), size_of(path))


def _is_copy(video: Path, other: Path) -> bool:
    if video.samefile(other):
        return True
    if not (video.is_dir() and other.is_dir()):
        return size_of(video) == size_of(other)
    own, theirs = (sum(file.stat().st_size for file in each.iterdir()) for each in (video, other))
    return own == theirs


def _is_due(file: Path, card: FeatureCard) -> bool:
    if not file.exists():
        return True
    if not (earlier := read_card(file)):
        raise SpottingError(f"{file} was not extracted here, and would be overwritten")
    other = Path(earlier.video)
    if earlier.origin != card.origin and other.exists() and not _is_copy(Path(card.video), other):
        raise SpottingError(
            f"{file} has the features of {earlier.video}, and would be overwritten. "
            "Give as input a folder that holds both videos."
        )
    return (earlier.timeline, earlier.origin) != (card.timeline, card.origin)
