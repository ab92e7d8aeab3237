"""Several spotters as one, by the mean of their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from spotting.annotations import Catalog
from spotting.errors import SpottingError, some
from spotting.sampling.tracks import Track
from spotting.scoring.prediction import Head, Prediction
from spotting.sources.base import Source
from spotting.spotter import Spotter


class Ensemble:
    """The first member gives the order of the classes, the suppression and the threshold.

    Members may differ in model, picture size and clip length, but must sample the same frames.
    """

    def __init__(self, members: Mapping[str, Spotter], catalog: Catalog) -> None:
        """Open the videos for each member, which messages call by its key."""
        (first, lead), *others = members.items()
        for name, spotter in others:
            if odd := set(spotter.card.classes) ^ set(lead.card.classes):
                raise SpottingError(
                    f"{first} and {name} have different classes: only one has {some(sorted(odd))}"
                )
            if spotter.card.heads != lead.card.heads:
                raise SpottingError(f"{first} and {name} have different label heads")
        self.members = members
        self.tracks = {name: spotter.open(catalog) for name, spotter in members.items()}
        for name, _ in others:
            for ours, theirs in zip(self.tracks[first], self.tracks[name], strict=True):
                if not np.array_equal(ours.timeline.frames, theirs.timeline.frames):
                    raise SpottingError(
                        f"{first} and {name} sample different frames of {ours.name!r}: "
                        f"{_pace(ours)} and {_pace(theirs)}. Train them at one rate."
                    )

    def predict(self, source: Source) -> list[Prediction]:
        results = (
            spotter.predict_tracks(self.tracks[name], source)
            for name, spotter in self.members.items()
        )
        return [_mean(each) for each in zip(*results, strict=True)]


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
