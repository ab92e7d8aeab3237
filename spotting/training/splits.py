"""The videos of a run."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
    joint: Sequence[Track] = ()  # a second data set to train on
    joint_classes: tuple[str, ...] = ()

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
        _warn_of_leaks(tracks, splits.val + splits.test)
        return splits

    def joined(self, catalog: Catalog, sampling: Sampling, framing: Framing) -> Self:
        if not catalog.counts():
            raise SpottingError("The training split of the joint data set holds no event")
        log.info(f"joint: {catalog.summary()}")
        tracks = open_tracks(catalog.labelled(), sampling, framing)
        _warn_of_leaks(tracks, self.val + self.test)
        return replace(self, joint=tracks, joint_classes=catalog.classes)


def _warn_of_leaks(trained: list[Track], scored: list[Track]) -> None:
    seen = {_footage_of(track) for track in trained}
    if leaked := [track.name for track in scored if _footage_of(track) in seen]:
        log.warning(f"These videos are scored on, but also trained on: {some(leaked)}")


def _footage_of(track: Track) -> tuple[object, ...]:
    return track.footage.path, track.timeline.start
