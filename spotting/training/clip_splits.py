"""The clips or segments of a run."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Self

from spotting.annotations import Catalog
from spotting.annotations.spans import Span, heads_of, spans_of, under_head
from spotting.annotations.vocabulary import IGNORE, Vocabulary
from spotting.errors import SpottingError, some
from spotting.files import read_text
from spotting.sampling.features import maker_of, require_maker
from spotting.sampling.regions import Region, dense_regions
from spotting.sampling.selection import Opener, Selection, Selector, few_shots, with_ids
from spotting.sampling.tracks import as_trained
from spotting.training.recipe import ClipRecipe

log = logging.getLogger(__name__)

NAMES = ("train", "val", "test")


@dataclass(frozen=True)
class ClipSplits:
    vocabulary: Vocabulary
    opener: Opener  # for new videos, as for validation and test ones
    selections: dict[str, Selection]
    seconds: float  # of a training region, on average

    @classmethod
    def open(
        cls,
        catalogs: Mapping[str, Sequence[Catalog]],
        recipe: ClipRecipe,
        opener: Opener,
        classes: Sequence[str] | None = None,
    ) -> Self:
        heads = {head for catalog in catalogs.get("train", ()) for head in heads_of(catalog)}
        catalogs = {name: [under_head(c, heads) for c in catalogs[name]] for name in catalogs}
        spans = {name: spans_of(catalogs.get(name, ())) for name in NAMES}
        files = [catalog for name in NAMES for catalog in catalogs.get(name, ())]
        everything = [span for name in NAMES for span in spans[name]]
        vocabulary = Vocabulary.of(files, everything, recipe.task.heads, classes)
        selector = Selector(vocabulary, recipe.regions, recipe.clips.length, opener)
        train = selector.select(spans["train"], _chosen(spans, "train", vocabulary, recipe))
        if not any(max(region.labels) > IGNORE for region in train.regions):
            train.report("train")
            raise SpottingError("The training split holds no clip or segment with a label")
        if not opener.features:
            sampling, framing = as_trained(train.tracks, opener.sampling, opener.framing)
            opener = opener._replace(sampling=sampling, framing=framing)
        selector = replace(selector, opener=opener)
        selections = {"train": train} | {
            name: selector.select(spans[name], _chosen(spans, name, vocabulary, recipe))
            for name in NAMES[1:]
        }
        seconds = fmean(region.end - region.start for region in train.regions)
        _add_dense(train, recipe, seconds)
        for name in filter(spans.get, NAMES):
            selections[name].report(name)
        _check(selections, bool(opener.features))
        return cls(vocabulary, opener, selections, seconds)

    @property
    def train(self) -> Selection:
        return self.selections["train"]


def _chosen(
    spans: Mapping[str, list[Span]], split: str, vocabulary: Vocabulary, recipe: ClipRecipe
) -> list[Span]:
    chosen, main, settings = spans[split], vocabulary.main, recipe.samples
    if (only := getattr(settings.only, split)) is not None:
        listed = read_text(Path(only).expanduser()).splitlines() if isinstance(only, str) else only
        chosen = with_ids(chosen, [name for each in listed if (name := str(each).strip())])
    known = {None, *vocabulary.heads[main]}
    if others := [span.labels[main] for span in chosen if span.labels.get(main) not in known]:
        log.info(f"{split}: leaving out {len(others)} of other classes: {some(set(others))}")
        chosen = [span for span in chosen if span.labels.get(main) in known]
    if split == "train" and settings.shots:
        return few_shots(chosen, main, settings.shots, recipe.seed)
    return chosen


def _add_dense(train: Selection, recipe: ClipRecipe, seconds: float) -> None:
    if every := recipe.samples.every:
        window = every, seconds, recipe.regions.gap
        dense = [region for scene in train.scenes for region in dense_regions(scene, *window)]
        kept = [region for region in dense if not recipe.regions.objection(region)]
        train.regions = train.regions * recipe.samples.spans + kept


def _check(selections: Mapping[str, Selection], has_features: bool) -> None:
    def place(region: Region) -> tuple[object, ...]:
        return region.scene.track.footage.path, region.span

    trained = set(map(place, selections["train"].regions))
    scored = (region for name in NAMES[1:] for region in selections[name].regions)
    if leaked := [region.id for region in scored if place(region) in trained]:
        log.warning(f"These are scored on, but also trained on: {some(leaked)}")
    tracks = {track.size: track for selection in selections.values() for track in selection.tracks}
    if has_features and len(tracks) > 1:
        odd = (f"{track.footage.path} has {size.width}" for size, track in tracks.items())
        raise SpottingError(f"Features must be [steps, features], all as wide: {some(odd, 2)}")
    every = [track for selection in selections.values() for track in selection.tracks]
    require_maker(every, maker_of(every[0]), every[0].footage.path)
