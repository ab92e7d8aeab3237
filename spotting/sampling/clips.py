"""Clips for training and for prediction.

A training clip is a pure function of the seed, the epoch, its index and its purpose. It does not
depend on the rank, the worker, or on what was drawn before.
"""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spotting.errors import SpottingError
from spotting.sampling.tracks import Track
from spotting.settings import Count, Positive, Settings, Share
from spotting.video.clock import Integers


def generator(seed: int, epoch: int, index: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, epoch, index, zlib.crc32(purpose.encode())])


class Key(NamedTuple):
    """What a draw follows from."""

    seed: int
    epoch: int
    number: int
    purpose: str


@dataclass(frozen=True)
class Clip:
    """`length` steps of a track from `start`. Steps before or after the track are padding."""

    track: Track
    start: int
    length: int

    @property
    def steps(self) -> slice:
        """The part of the track that it shows."""
        return slice(max(0, self.start), min(len(self.track), self.start + self.length))

    @property
    def valid(self) -> slice:
        """The part of the clip that is not padding."""
        return slice(self.steps.start - self.start, self.steps.stop - self.start)

    @property
    def lead(self) -> int:
        """The steps before its first frame."""
        return self.valid.start

    @property
    def frames(self) -> Integers:
        return self.track.timeline.picks[self.steps]


class ClipSettings(Settings, frozen=True):
    length: Positive
    overhang: Count
    by_length: bool
    event_share: Share


class DrawnClips(ABC):
    """Each clip is drawn afresh, so an epoch may be of any length."""

    @abstractmethod
    def draw(self, random: np.random.Generator) -> Clip: ...

    def deal(self, key: Key) -> tuple[Clip, np.random.Generator]:
        """A clip, and the generator of its look."""
        return self.draw(generator(*key)), generator(*key[:3], f"{key.purpose} look")


class RandomClips(DrawnClips):
    def __init__(self, tracks: Sequence[Track], settings: ClipSettings) -> None:
        self.tracks, self.settings = tracks, settings
        self._bounds = np.cumsum([len(track) if settings.by_length else 1 for track in tracks])
        self._events = [(track, int(step)) for track in tracks for step in track.event_steps()[0]]
        if settings.event_share and not self._events:
            raise SpottingError("clips.event_share is set, but the videos hold no events")

    def draw(self, random: np.random.Generator) -> Clip:
        length = self.settings.length
        if random.random() < self.settings.event_share:
            track, step = self._events[random.integers(len(self._events))]
            first, last = self._starts(track)
            first, last = max(first, step - length + 1), min(last, step)
        else:
            ticket = random.integers(self._bounds[-1])
            track = self.tracks[self._bounds.searchsorted(ticket, side="right")]
            first, last = self._starts(track)
        return Clip(track, int(random.integers(first, last, endpoint=True)), length)

    def _starts(self, track: Track) -> tuple[int, int]:
        """The first and last start. A video shorter than a clip may lie anywhere in it."""
        spare = len(track) - self.settings.length
        overhang = min(self.settings.overhang, len(track) - 1, self.settings.length - 1)
        return min(0, spare) - overhang, max(0, spare) + overhang


@dataclass(frozen=True)
class JointClips(DrawnClips):
    """From any of several data sets with equal chance, whatever their sizes."""

    sets: Sequence[RandomClips]

    def draw(self, random: np.random.Generator) -> Clip:
        return self.sets[int(random.integers(len(self.sets)))].draw(random)


def tiles(track: Track, length: int, hop: int, *, pad_tail: bool) -> list[Clip]:
    """Windows that cover every step. The last one is padded, or else moved back to fit."""
    spare = max(0, len(track) - length)
    starts = range(0, spare + hop, hop)
    return [Clip(track, start if pad_tail else min(start, spare), length) for start in starts]
