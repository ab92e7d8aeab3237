"""Several spotters as one, by the mean of their scores."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from spotting.annotations import Catalog
from spotting.errors import SpottingError, some
from spotting.loading.windows import Failed
from spotting.sampling.tracks import Track
from spotting.scoring.prediction import Head, Prediction
from spotting.sources.base import Source
from spotting.spotter import Spotter, progress

Views = tuple[Track, ...]  # one video, as each member sees it


class Ensemble:
    """The first member gives the order of the classes, the suppression and the threshold.

    Members may differ in model, picture size and clip length, but must sample the same frames.
    """

    def __init__(self, members: Mapping[str, Spotter]) -> None:
        """Messages call a member by its key."""
        (first, self.lead), *others = members.items()
        for name, spotter in others:
            if odd := set(spotter.card.classes) ^ set(self.lead.card.classes):
                raise SpottingError(
                    f"{first} and {name} have different classes: only one has {some(sorted(odd))}"
                )
            if spotter.card.heads != self.lead.card.heads:
                raise SpottingError(f"{first} and {name} have different label heads")
        self.members = members

    def open(self, catalog: Catalog) -> list[Views]:
        return list(zip(*(each.open(catalog) for each in self.members.values()), strict=True))

    def check(self, views: Views) -> None:
        (first, ours), *others = zip(self.members, views, strict=True)
        for name, theirs in others:
            if not np.array_equal(ours.timeline.frames, theirs.timeline.frames):
                raise SpottingError(
                    f"{first} and {name} sample different frames of {ours.name!r}: "
                    f"{_pace(ours)} and {_pace(theirs)}. Train them at one rate."
                )

    def predict(
        self,
        videos: Sequence[Views],
        source: Source,
        done: Callable[[Prediction], None],
        failed: Failed,
    ) -> None:
        """Members go through the videos side by side, so that each is `done` early."""
        spotters = list(self.members.values())
        found: dict[str, dict[int, Prediction]] = defaultdict(dict)
        with ExitStack() as stack:
            bar = stack.enter_context(progress(sum(len(t) for views in videos for t in views)))
            streams = []
            for number, spotter in enumerate(spotters):
                tracks = [views[number] for views in videos]
                # A graph holds its memory throughout, so only the first member gets one.
                score = stack.enter_context(spotter.scoring(() if number else tracks))
                streams.append(spotter.predictions(score, tracks, source, bar.update, failed))
            for row in zip_longest(*streams):
                for number, prediction in enumerate(row):
                    if prediction:
                        (gathered := found[prediction.name])[number] = prediction
                        if len(gathered) == len(spotters):
                            del found[prediction.name]
                            done(_mean([gathered[n] for n in range(len(spotters))]))


def _mean(predictions: Sequence[Prediction]) -> Prediction:
    lead = predictions[0]
    scores = [
        each.scores[:, [0, *(1 + each.classes.index(name) for name in lead.classes)]]
        for each in predictions
    ]
    heads = {
        name: Head(head.labels, np.mean([each.heads[name].scores for each in predictions], 0))
        for name, head in lead.heads.items()
    }
    return replace(lead, scores=np.mean(scores, 0), heads=heads)


def _pace(track: Track) -> str:
    timeline = track.timeline
    return f"{timeline.rate:.4g} a second" if timeline.rate else f"one in {timeline.stride}"
