"""Each video's predictions beside its truth, counted in frames or in time."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from spotting.annotations import Catalog, Entry
from spotting.annotations.catalog import SAME_RATE
from spotting.annotations.games import half_of
from spotting.errors import SpottingError, some
from spotting.sampling.timeline import Timeline
from spotting.sampling.tracks import place_events
from spotting.scoring.detections import Detections, Truth
from spotting.scoring.listing import SIDES, Listing, milliseconds_of
from spotting.scoring.seconds import Marks
from spotting.video.clock import Clock, Integers

log = logging.getLogger(__name__)


class Pair(NamedTuple):
    entry: Entry
    listing: Listing  # whose classes are those of the truth

    def in_frames(self) -> tuple[Truth, Detections]:
        entry, listing = self
        found = Detections(listing.positions(), listing.labels, listing.scores)
        if listing.timeline:
            if not listing.timeline.clock.timed and _in_seconds(entry):
                raise SpottingError(
                    f"The truth of {entry.name!r} is in seconds, but it was predicted on frames "
                    "without a rate: put an fps.txt among them, and predict again"
                )
            return Truth(*place_events(entry, listing.timeline, listing.classes)), found
        labels = self._labels()
        if not len(found.labels):  # then it does not matter where the events are
            return Truth(np.zeros_like(labels), labels), found
        return Truth(np.array(self._peer_frames(), np.int64), labels), found

    def in_time(self, *, by_side: bool = False) -> tuple[Marks, Marks]:
        """With `by_side`, class n becomes 2n on the left and 2n + 1 on the right."""
        events = self.entry.events or ()
        listing, times = self.listing.in_time()
        labels, found = self._labels(), listing.labels
        if by_side:
            teams = [event.notes.get("team", "") for event in events]
            if not set(teams) <= set(SIDES) or (listing.sides < 0).any():
                whose = "predicted" if set(teams) <= set(SIDES) else "true"
                raise SpottingError(
                    f"Team mAP needs a `team` of left or right for every event, which the {whose} "
                    f"events of {self.entry.name!r} do not all have"
                )
            labels = 2 * labels + np.array([SIDES.index(team) for team in teams], np.int64)
            found = 2 * found + listing.sides
        visible = np.array([e.notes.get("visibility") != "not shown" for e in events], np.float64)
        return Marks(self._milliseconds(), labels, visible), Marks(times, found, listing.scores)

    def _labels(self) -> Integers:
        numbers = {name: number for number, name in enumerate(self.listing.classes)}
        return np.array([numbers[event.label] for event in self.entry.events or ()], np.int64)

    def _milliseconds(self) -> Integers:
        timeline = self.listing.timeline
        entry = self.entry if timeline else self._from_interval()
        moments = [event.at for event in entry.events or ()]
        if not moments or isinstance(moments[0], Fraction):
            return np.array([at.numerator * 1000 // at.denominator for at in moments], np.int64)
        if timeline and timeline.clock.timed:
            return milliseconds_of(np.array(entry.event_frames(timeline.clock)), timeline.clock)
        if not entry.rate:
            raise SpottingError(f"The truth gives no fps for {entry.name!r}, and so no times")
        return np.rint(np.array(moments) * 1000 / entry.rate).astype(np.int64)

    def _peer_frames(self) -> list[int]:
        """The true events in the frames that a peer's file counts, which go at its `fps`."""
        entry, rate = self._from_interval(), self.listing.rate
        if not rate and _in_seconds(entry):
            raise SpottingError(
                f"The predictions give no fps for {entry.name!r}, whose truth is in seconds"
            )
        length = entry.length or 1
        if rate and entry.rate and abs(rate / entry.rate - 1) >= SAME_RATE:
            length = max(1, round(length * rate / entry.rate))
        return entry.event_frames(Clock.steady(length, rate))

    def _from_interval(self) -> Entry:
        """Peers count from the start of an interval, where we count from that of its video."""
        entry = self.entry
        if not (entry.interval and entry.events):
            return entry
        start = entry.interval[0]
        return replace(entry, events=tuple(replace(e, at=e.at - start) for e in entry.events))


def pair_with_truth(listings: Sequence[Listing], truth: Catalog, origin: object) -> list[Pair]:
    """A pair for every labelled video. One without predictions counts as missed."""
    entries = {entry.name: entry for entry in truth.labelled().entries}
    halves = {half: name for name in entries if (half := half_of(name))}

    def known_as(name: str) -> str:
        half = half_of(name)
        return halves.get(half, name) if half and name not in entries else name

    names = [known_as(listing.name) for listing in listings]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise SpottingError(f"{origin} lists a video twice: {some(twice)}")
    predicted = dict(zip(names, listings, strict=True))
    if predicted and not predicted.keys() & entries.keys():
        raise SpottingError(
            f"No video of {origin} is in the truth: it has {some(predicted, 2)}, "
            f"and the truth has {some(entries, 2)}"
        )
    if extra := [n for n, found in predicted.items() if n not in entries and len(found.labels)]:
        log.warning(f"Leaving out predictions for videos that have no truth: {some(extra)}")
    if missed := [n for n, entry in entries.items() if n not in predicted and entry.events]:
        log.warning(f"Counting as missed the videos that have no predictions: {some(missed)}")
    named = {name for listing in listings for name in listing.classes}
    if odd := named - set(truth.classes):
        log.warning(f"Leaving out predictions of classes that the truth lacks: {some(sorted(odd))}")
    if predicted and (unnamed := sorted(truth.counts().keys() - named)):
        log.warning(f"Counting as missed the classes that have no predictions: {some(unnamed)}")
    predicted |= {name: Listing.empty(name) for name in entries if name not in predicted}
    pairs = [
        Pair(_in_source(entries[name], listing.timeline), listing.with_classes(truth.classes))
        for name, listing in predicted.items()
        if name in entries
    ]
    if partly := [pair.entry.name for pair in pairs if _leaves_events_out(pair)]:
        log.warning(f"Counting as missed the events outside the predicted range of {some(partly)}")
    return pairs


def _in_source(entry: Entry, timeline: Timeline | None) -> Entry:
    """Exported annotations count the sampled frames, which their number gives away."""
    if not (
        timeline and entry.events and entry.length == len(timeline.picks) < len(timeline.clock)
    ):
        return entry
    if timeline.origin is not None or (entry.rate or 0) > 1.01 * (timeline.rate or 0):
        return entry
    picks, last = timeline.picks, len(timeline.picks) - 1
    frames = (
        int(picks[at]) if at <= last else timeline.stop + (at - last) * timeline.stride
        for at in (int(event.at) for event in entry.events)
    )
    events = tuple(replace(event, at=at) for event, at in zip(entry.events, frames, strict=True))
    return replace(entry, events=events, rate=None, length=None)


def _in_seconds(entry: Entry) -> bool:
    return any(isinstance(event.at, Fraction) for event in entry.events or ())


def _leaves_events_out(pair: Pair) -> bool:
    timeline = pair.listing.timeline
    if not timeline or timeline.stop - timeline.start == len(timeline.clock):
        return False
    frames = pair.entry.event_frames(timeline.clock)
    return any(not timeline.start <= frame < timeline.stop for frame in frames)
