"""Teaching a spotter."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from msgspec.structs import replace

from spotting.augment.layers import InputFormat
from spotting.augment.looks import Augment
from spotting.checkpoint import Card
from spotting.devices import choose_dtype
from spotting.engine.fit import Trainer
from spotting.engine.team import Team
from spotting.errors import SpottingError, some
from spotting.export.predictions import event_columns, event_rows, write_predictions
from spotting.loading.batches import Clips, Loader, Plan
from spotting.models import build_network
from spotting.sampling.clips import JointClips, RandomClips, tiles
from spotting.sampling.columns import Columns
from spotting.sampling.order import Order, OrderedClips
from spotting.sampling.tracks import Track
from spotting.scoring.evaluation import evaluate
from spotting.scoring.listing import SIDES
from spotting.scoring.prediction import Prediction
from spotting.scoring.table import class_table
from spotting.sources.base import Source
from spotting.sources.supply import open_supply
from spotting.spotter import Spotter
from spotting.tasks.spot import Spotting
from spotting.training.building import normalize_of, prepare_network, starting_weights
from spotting.training.course import Results
from spotting.training.folder import Row
from spotting.training.recipe import SpotRecipe
from spotting.training.record import hashed, track_digest
from spotting.training.splits import Splits

log = logging.getLogger(__name__)

THRESHOLD_WITHOUT_VALIDATION = 0.5


@dataclass(frozen=True)
class SpotCourse:
    recipe: SpotRecipe
    splits: Splits
    monitor: str = "mAP"

    @property
    def columns(self) -> Columns:
        task = self.recipe.task
        return Columns(self.splits.classes, self.splits.joint_classes, task.heads, task.mirror)

    def tracks(self, split: str) -> list[Track]:
        return [*getattr(self.splits, split), *(self.splits.joint if split == "train" else ())]

    def counts(self, split: str) -> dict[str, dict[str, int]]:
        found = Counter(label for track in getattr(self.splits, split) for label in track.labels)
        return {"label": {name: found[number] for number, name in enumerate(self.splits.classes)}}

    def digests(self) -> dict[str, str]:
        """One for each video, over its frames and labels. Copying the files changes none."""
        splits, trained = self.splits, self.tracks("train")
        named = {name: getattr(splits, name) for name in ("train", "val", "test", "joint")}
        digests = {f"{split}/{t.name}": track_digest(t) for split in named for t in named[split]}
        for head in self.recipe.task.heads:
            notes = [event.notes.get(head) for t in trained for event in t.entry.events or ()]
            digests[f"{head} labels"] = hashed(repr(notes))
        return digests | {
            "classes": hashed(repr(splits.classes + splits.joint_classes)),
            "order of videos": hashed(" ".join(track.name for track in trained)),
        }

    def supply(self, device: torch.device) -> AbstractContextManager[Source]:
        return open_supply(device, self.recipe.source)

    def begin(self, team: Team, source: Source, *, pretrained: bool) -> "SpotLessons":
        _check_heads(self.recipe, self.splits.train)
        _check_mirror(self.columns)
        return SpotLessons(self, _new_spotter(self, team.device, pretrained), team, source)

    def task(self) -> Spotting:
        return Spotting(self.columns, self.recipe.task, self.splits.joint)

    def epoch(self, split: str, source: Source, form: InputFormat) -> tuple[Loader, int]:
        recipe, length = self.recipe, self.recipe.clips.length
        if split == "train":
            clips = self.random_clips(self.splits.train, self.splits.joint)
            loader = self.loader(clips, recipe.augment, source, form)
            return loader, recipe.train.epoch_frames // length
        hop, pad = max(1, round(length * (1 - recipe.windows.overlap))), recipe.windows.pad_tail
        windows = [
            w for track in self.tracks(split) for w in tiles(track, length, hop, pad_tail=pad)
        ]
        ordered = OrderedClips(windows, Order(len(windows), shuffled=False), lambda clip, _: clip)
        return self.loader(ordered, None, source, form), len(windows)

    def random_clips(self, *sets: Sequence[Track]) -> Clips:
        clips = [RandomClips(tracks, self.recipe.clips) for tracks in sets if tracks]
        return JointClips(clips) if len(clips) > 1 else clips[0]

    def loader(
        self, clips: Clips, augment: Augment | None, source: Source, form: InputFormat
    ) -> Loader:
        canvas = self.splits.framing.canvas(self.splits.train[0].size)
        return Loader(
            Plan(clips, canvas, augment, self.recipe.seed), source, form, self.task().targets
        )


class SpotLessons:
    def __init__(self, course: SpotCourse, model: Spotter, team: Team, source: Source) -> None:
        self.course, self.model, self.team, self.source = course, model, team, source
        self.recipe, self.splits = course.recipe, course.splits
        self.loss = course.task().loss
        self._set_threshold(None)

    def validate(self, trainer: Trainer, epoch: int) -> Row:
        row: Row = {}
        settings, tracks = self.recipe.train, self.splits.val
        if tracks and settings.val_share:
            loader = self.course.loader(
                self.course.random_clips(tracks), None, self.source, self.model.form
            )
            count = math.ceil(settings.val_share * trainer.steps * settings.batch_size)
            row["val_loss"] = trainer.validation_loss(loader, count)
        due = settings.map_epochs is None or epoch >= settings.epochs - settings.map_epochs
        if due and any(len(track.labels) for track in tracks):
            result = evaluate(self.recipe.score, tracks, self._predict(tracks))
            row |= {f"val_{name}": value for name, value in result.metrics.items()}
            self._set_threshold(result.threshold)
        return row

    def test(self) -> Results:
        decision = self.model.card.decision
        metrics: dict[str, Any] = {"suppression": {"nms": decision.nms, "window": decision.window}}
        validated, predictions = self._predict(self.splits.val), self._predict(self.splits.test)
        scored = [track for track in self.splits.test if track.name not in self.splits.unlabelled]
        if any(len(track.labels) for track in scored):
            kept = [p for p in predictions if p.name not in self.splits.unlabelled]
            result = evaluate(self.recipe.score, scored, kept)
            metrics |= {
                "test": result.metrics,
                "test_videos": len(scored),
                "per_class": result.per_class,
            }

        def write(folder: Path) -> None:
            for name, listed in (("val", validated), ("", predictions)):
                if listed:
                    write_predictions(folder / name, listed)

        def examples() -> Iterator[Sequence[str]]:
            yield event_columns(predictions or validated)
            yield from event_rows(predictions or validated)

        summary = class_table(metrics["per_class"]) if "test" in metrics else ""
        return Results(metrics, summary, write, examples)

    def _set_threshold(self, chosen: float | None) -> None:
        if self.recipe.events.threshold is None:
            decision = replace(self.recipe.events, threshold=chosen or THRESHOLD_WITHOUT_VALIDATION)
            self.model.card = replace(self.model.card, decision=decision)

    def _predict(self, tracks: Sequence[Track]) -> list[Prediction]:
        """Each rank takes some of the videos, and all get every prediction."""
        own = [tracks[number] for number in self.team.share(range(len(tracks)))]
        shares = self.team.gather(self.model.predict_tracks(own, self.source))
        return [prediction for share in shares for prediction in share]


def _new_spotter(course: SpotCourse, device: torch.device, pretrained: bool) -> Spotter:
    recipe, splits, columns = course.recipe, course.splits, course.columns
    torch.manual_seed(recipe.seed)
    model = replace(recipe.model, pretrained=starting_weights(recipe, pretrained))
    network = build_network(model, len(columns), recipe.clips.length).to(device)
    card = Card(
        classes=splits.classes,
        model=replace(model, pretrained=False),
        clip_length=recipe.clips.length,
        sampling=splits.sampling,
        framing=splits.framing,
        normalize=normalize_of(network.backbone),
        windows=recipe.windows,
        decision=recipe.events,
        joint=columns.joint,
        heads=recipe.task.heads,
        mirror=recipe.task.mirror,
    )
    prepare_network(network, card, recipe, pretrained=pretrained)
    return Spotter(network, card, device, choose_dtype(device, recipe.train.precision))


def _check_mirror(columns: Columns) -> None:
    """A pair that swaps nothing is a slip, unless it is the one that every run has."""
    groups = columns.classes, columns.joint, *columns.heads.values()
    for pair in columns.mirror.items():
        if pair != SIDES and not any(set(pair) <= set(names) for names in groups):
            raise SpottingError(
                f"task.mirror: {some(pair)} are not two classes, or labels of a head"
            )


def _check_heads(recipe: SpotRecipe, tracks: Sequence[Track]) -> None:
    events = [event for track in tracks for event in track.entry.events or ()]
    for head, labels in recipe.task.heads.items():
        found = Counter(event.notes.get(head) for event in events)
        if not found.keys() & labels:
            raise SpottingError(
                f"task.heads: no training event has a {head!r} of {some(labels)}. "
                f"They have {some(sorted(filter(None, found))) or 'none'}."
            )
        if others := sum(count for label, count in found.items() if label not in labels):
            log.warning(f"{others} events teach {head!r} nothing: theirs is not {some(labels)}")
