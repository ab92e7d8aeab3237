"""The videos of a run."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from spotting.annotations import Catalog
from spotting.errors import SpottingError, some
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from spotting.sampling.tracks import Track, as_trained, open_tracks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splits:
    classes: tuple[str, ...]
    sampling: Sampling
    framing: Framing
    train: list[Track]
    val: list[Track]
    test: list[Track]
    unlabelled: frozenset[str]  # test videos that are predicted but not scored

    @classmethod
    def open(cls, catalogs: Mapping[str, Catalog], sampling: Sampling, framing: Framing) -> Self:
        """Validation and test videos are sampled as a new video would be, by the trained rules."""
        nothing = Catalog((), ())
        train, val, test = (catalogs.get(name, nothing) for name in ("train", "val", "test"))
        if not train.counts():
            raise SpottingError("The training split holds no event of any class")
        for name, catalog in catalogs.items():
            log.info(f"{name}: {catalog.summary()}")
        tracks = open_tracks(train.labelled(), sampling, framing)
        rules = as_trained(tracks, sampling, framing)
        splits = cls(
            train.classes,
            *rules,
            train=tracks,
            val=open_tracks(val.labelled(), *rules),
            test=open_tracks(test, *rules),
            unlabelled=frozenset(entry.name for entry in test.entries if entry.events is None),
        )
        seen = {_footage_of(track) for track in tracks}
        if leaked := [t.name for t in splits.val + splits.test if _footage_of(t) in seen]:
            log.warning(f"These videos are scored on, but also trained on: {some(leaked)}")
        return splits


def _footage_of(track: Track) -> tuple[object, ...]:
    return track.footage.path, track.timeline.start
