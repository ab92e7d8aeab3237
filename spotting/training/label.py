"""Teaching a classifier: of clips, or of what follows them."""

import logging
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace

from spotting.annotations.loose_spans import Reading
from spotting.augment.layers import InputFormat
from spotting.checkpoint import ClipCard
from spotting.classifier import Classifier, new_network
from spotting.devices import choose_dtype
from spotting.engine.fit import Trainer
from spotting.engine.team import Team
from spotting.errors import SpottingError, some
from spotting.export.labels import label_table, write_dropped, write_labels
from spotting.loading.batches import Loader, Plan
from spotting.sampling.features import maker_of
from spotting.sampling.order import Order, OrderedClips, by_class
from spotting.sampling.tracks import Track
from spotting.scoring.labels import Labels, evaluate
from spotting.sources.base import Source
from spotting.sources.features import Features
from spotting.sources.supply import open_supply
from spotting.tasks.label import Labelling
from spotting.training.building import PLAIN, normalize_of, prepare_network, starting_weights
from spotting.training.clip_splits import ClipSplits
from spotting.training.course import Results
from spotting.training.folder import Row
from spotting.training.recipe import ClipRecipe
from spotting.training.record import hashed, track_digest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelCourse:
    recipe: ClipRecipe
    splits: ClipSplits
    reading: Reading

    @property
    def monitor(self) -> str:
        return self.recipe.task.monitor

    def tracks(self, split: str) -> list[Track]:
        return self.splits.selections[split].tracks

    def counts(self, split: str) -> dict[str, dict[str, int]]:
        regions, counts = self.splits.selections[split].regions, {}
        for column, (head, classes) in enumerate(self.splits.vocabulary.heads.items()):
            found = Counter(region.labels[column] for region in regions)
            counts[head] = {name: found[number] for number, name in enumerate(classes)}
        return counts

    def digests(self) -> dict[str, str]:
        digests = {"classes": hashed(repr(self.splits.vocabulary))}
        for split, selection in self.splits.selections.items():
            digests |= {f"{split}/{track.name}": track_digest(track) for track in selection.tracks}
            regions = [(r.id, r.start, r.end, r.labels) for r in selection.regions]
            tables = (
                a.tobytes() for scene in selection.scenes for a in (scene.spans, scene.labels)
            )
            digests[f"{split} labels"] = hashed(repr((regions, selection.unreadable)), *tables)
        if maker := maker_of(self.tracks("train")[0]):
            digests["features"] = maker
        if teacher := self.task().teacher:
            digests["teacher"] = hashed("", teacher.outputs.tobytes())
        return digests

    def supply(self, device: torch.device) -> AbstractContextManager[Source]:
        if self.splits.opener.features:
            return Features(device)
        return open_supply(device, self.recipe.source, scattered=True)

    def begin(self, team: Team, source: Source, *, pretrained: bool) -> "LabelLessons":
        return LabelLessons(self, team, source, pretrained)

    def task(self) -> Labelling:
        clips = self.recipe.clips
        ends = clips.rows[:, -1].tolist() if self.recipe.kind == "anticipate" else [0]
        return Labelling(self.splits.vocabulary, self.recipe.task, ends)

    def epoch(self, split: str, source: Source, form: InputFormat) -> tuple[Loader, int]:
        recipe, opener, selection = self.recipe, self.splits.opener, self.splits.selections[split]
        regions, pick, augment = selection.regions, recipe.clips.clip, None
        if split == "train":
            classes = by_class([r.labels[0] for r in regions]) if recipe.samples.balanced else ()
            order = Order(len(regions), selection.unreadable, classes=classes)
            clips, count = OrderedClips(regions, order, pick), len(order) * recipe.samples.repeat
            augment = None if opener.features else recipe.augment
        else:
            order = Order(count := len(regions), shuffled=False)
            clips = OrderedClips(regions, order, lambda region, _: pick(region))
        plan = Plan(
            clips, opener.framing.canvas(self.tracks("train")[0].size), augment, recipe.seed
        )
        return Loader(plan, source, form, self.task().targets), round(count)


class LabelLessons:
    def __init__(self, course: LabelCourse, team: Team, source: Source, pretrained: bool) -> None:
        self.splits, self.team, self.source = course.splits, team, source
        self.monitor, task = course.monitor, course.task()
        self.model = _new_classifier(course, task, team.device, pretrained)
        self.loss = task.loss
        _check_monitor(course)
        _count_taught(task, course.splits)

    def validate(self, trainer: Trainer, epoch: int) -> Row:
        metrics = evaluate(self._predict("val")).metrics
        return {f"val_{name}": value for name, value in metrics.items()}

    def test(self) -> Results:
        validated, tested, card = self._predict("val"), self._predict("test"), self.model.card
        selections = self.splits.selections
        metrics: dict[str, Any] = {
            "monitor": self.monitor,
            "samples": {name: len(each.regions) for name, each in selections.items()},
            "dropped": {name: len(s.dropped) - s.unreadable for name, s in selections.items()},
            "unreadable": {name: each.unreadable for name, each in selections.items()},
        }
        if (result := evaluate(tested)).metrics:
            metrics |= {"test": result.metrics, "per_class": result.per_class}

        def write(folder: Path) -> None:
            write_dropped(folder / "train/dropped.csv", self.splits.train.dropped)
            for name, labels in (("val", validated), ("", tested)):
                if labels.regions or labels.dropped:
                    write_labels(folder / name, labels, card)

        shown = tested if tested.regions else validated
        return Results(metrics, result.table(), write, lambda: label_table(shown))

    def _predict(self, split: str) -> Labels:
        """Each rank takes some of the regions, and all get every score."""
        regions, dropped = (selection := self.splits.selections[split]).regions, selection.dropped
        own = [regions[number] for number in self.team.share(range(len(regions)))]
        scores = np.concatenate(self.team.gather(self.model.scores(own, self.source)))
        return Labels(self.splits.vocabulary, regions, scores, dropped)


def _new_classifier(
    course: LabelCourse, task: Labelling, device: torch.device, pretrained: bool
) -> Classifier:
    recipe, splits = course.recipe, course.splits
    sizes, opener = splits.vocabulary.sizes, splits.opener
    card = ClipCard(
        kind=recipe.kind,
        vocabulary=splits.vocabulary,
        model=replace(recipe.model, pretrained=False),
        regions=recipe.regions,
        clips=recipe.clips,
        sampling=opener.sampling,
        framing=opener.framing,
        normalize=PLAIN,
        windows=recipe.windows,
        seconds=splits.seconds,
        priors=_priors(course),
        features=splits.train.tracks[0].size.width if opener.features else None,
        imitated=task.outputs - sum(sizes),
        submission=recipe.task.submission,
        reading=course.reading,
        maker=maker_of(splits.train.tracks[0]),
    )
    if card.submission and not card.vocabulary.parts.keys() >= {"verb", "noun"}:
        raise SpottingError("task.submission needs actions first in task.heads: or set it to null")
    torch.manual_seed(recipe.seed)
    network = new_network(card, pretrained=starting_weights(recipe, pretrained)).to(device)
    if recipe.task.future_weight and not getattr(network.head, "is_causal", False):
        raise SpottingError("task.future_weight needs model/head=causal: set it to 0")
    if card.features:
        log.info("Features are read from files, so there is no backbone and no augmentation")
    else:
        card = replace(card, normalize=normalize_of(network.backbone))
    prepare_network(network, card, recipe, pretrained=pretrained)
    return Classifier(network, card, device, choose_dtype(device, recipe.train.precision))


def _priors(course: LabelCourse) -> tuple[float, ...]:
    heads = list(course.counts("train").values())[: course.splits.vocabulary.learned]
    counts = [np.array(list(head.values())) + 1 for head in heads]
    return tuple(share for each in counts for share in (each / each.sum()).tolist())


def _check_monitor(course: LabelCourse) -> None:
    regions, vocabulary = course.splits.selections["val"].regions, course.splits.vocabulary
    blind = Labels(vocabulary, regions, np.ones((len(regions), sum(vocabulary.sizes)), np.float32))
    known = [name for name in evaluate(blind).metrics if not name.endswith("loss")]
    if known and course.monitor not in known:
        raise SpottingError(f"task.monitor={course.monitor} is not one of {some(known, 30)}")


def _count_taught(task: Labelling, splits: ClipSplits) -> None:
    if teacher := task.teacher:
        regions = splits.train.regions
        if not (taught := sum(teacher.of(region) is not None for region in regions)):
            raise SpottingError(f"{teacher.path} has outputs for no training sample")
        log.info(f"The teacher has outputs for {taught} of {len(regions)} training samples")
