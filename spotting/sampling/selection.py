"""From the spans of a split to the regions that are sampled, and those that are not."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from spotting.annotations import Catalog, Entry, Event
from spotting.annotations.spans import TEXT, WHOLE, Span
from spotting.annotations.times import LATEST
from spotting.annotations.vocabulary import Vocabulary
from spotting.errors import SpottingError, some
from spotting.sampling.features import FeatureFile, find_features, maker_of, open_features
from spotting.sampling.framing import Framing
from spotting.sampling.regions import Dropped, Region, RegionSettings, users_function
from spotting.sampling.scenes import Scene
from spotting.sampling.screening import unreadable
from spotting.sampling.timeline import Sampling
from spotting.sampling.tracks import Track, open_tracks
from spotting.video import Clock, open_video

log = logging.getLogger(__name__)

OnError = Literal["raise", "replace"]


class Opener(NamedTuple):
    """How videos, or the features that stand in for them, become tracks."""

    sampling: Sampling
    framing: Framing
    features: Path | None = None
    on_error: OnError = "raise"

    def open(self, entries: Sequence[Entry]) -> tuple[dict[str, Track], dict[str, str]]:
        """By name: the tracks, and the cause for each that cannot be read."""
        if self.features:
            return self._open_features(entries, self.features)
        causes = unreadable(entries) if self.on_error == "replace" else {}
        sound = tuple(_with_its_past(e) for e in entries if e.path not in causes)
        tracks = open_tracks(Catalog((), sound), self.sampling, self.framing)
        faults = {entry.name: causes[entry.path] for entry in entries if entry.path in causes}
        return {track.name: track for track in tracks}, faults

    def _open_features(
        self, entries: Sequence[Entry], folder: Path
    ) -> tuple[dict[str, Track], dict[str, str]]:
        tracks, faults = {}, {}
        for entry, file in zip(entries, find_features(entries, folder), strict=True):
            try:
                tracks[entry.name] = open_features(entry, file, (*self.sampling.rates, None)[0])
            except SpottingError as error:
                if self.on_error == "raise":
                    raise
                faults[entry.name] = str(error)
        return tracks, faults


@dataclass
class Selection:
    regions: list[Region] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)

    @property
    def tracks(self) -> list[Track]:
        return list(dict.fromkeys(region.scene.track for region in self.regions))

    @property
    def unreadable(self) -> int:
        return sum(dropped.is_unreadable for dropped in self.dropped)

    def report(self, split: str) -> None:
        log.info(f"{split}: {len(self.regions)} samples of {len(self.tracks)} videos")
        causes = defaultdict(list)
        for name, _, cause, is_unreadable in self.dropped:
            causes["their videos cannot be read" if is_unreadable else cause].append(name)
        for cause, names in causes.items():
            log.warning(f"{split}: {len(names)} are dropped, because {cause}: {some(names, 3)}")


@dataclass(frozen=True)
class Selector:
    vocabulary: Vocabulary
    settings: RegionSettings
    length: int  # of a clip
    opener: Opener

    def select(self, spans: Sequence[Span], chosen: Sequence[Span] | None = None) -> Selection:
        """Regions for the `chosen` spans, in their order. Only their videos are opened."""
        chosen = spans if chosen is None else chosen
        entries = {span.entry.name: span.entry for span in chosen}
        if clash := [s.entry.name for s in chosen if s.entry.path != entries[s.entry.name].path]:
            raise SpottingError(f"Several videos have the name {clash[0]!r}")
        tracks, faults = self.opener.open(list(entries.values()))
        regions = self.regions([span for span in spans if span.entry.name in tracks], tracks)
        edit = self.settings.edit and users_function(self.settings.edit, "regions.edit")
        selection = Selection(scenes=list(dict.fromkeys(r.scene for r in regions.values())))
        for name, video in ((span.id, span.entry.name) for span in chosen):
            if video in faults:
                selection.dropped.append(Dropped(name, video, faults[video], is_unreadable=True))
            elif (region := edit(regions[name]) if edit else regions[name]) is None:
                selection.dropped.append(Dropped(name, video, "regions.edit leaves it out"))
            elif cause := self.settings.objection(region):
                selection.dropped.append(Dropped(name, video, cause))
            else:
                selection.regions += self.settings.tiled(region, self.length)
        return selection

    def regions(self, spans: Sequence[Span], tracks: Mapping[str, Track]) -> dict[str, Region]:
        """One for each span, by its id, before any is dropped."""
        videos = defaultdict(list)
        for span, labels in zip(spans, self.vocabulary.numbers(spans), strict=True):
            videos[span.entry.name].append((span, labels))
        regions = {}
        for name, listed in videos.items():
            track, own = tracks[name], [span for span, _ in listed]
            if not track.timeline.clock.timed:
                _require_no_seconds(track, own, self.settings.gap)
            times = _seconds(own, _labelled_clock(track, own))
            scene = Scene(track, np.array(times), np.array([each for _, each in listed], np.int64))
            for (span, numbers), seconds in zip(listed, times, strict=True):
                window, text = self.settings.window(*seconds), span.event.notes.get(TEXT, "")
                regions[span.id] = Region(span.id, scene, *window, seconds, numbers, text)
        return regions


def few_shots(spans: Sequence[Span], head: str, shots: int, seed: int) -> list[Span]:
    """So many of each class. They follow from the seed and the ids, and more include fewer."""
    taken, kept = Counter[str](), set()
    for span in sorted(spans, key=lambda s: hashlib.sha256(f"{seed} {s.id!a}".encode()).digest()):
        if head in span.labels and taken[label := span.labels[head]] < shots:
            taken[label] += 1
            kept.add(span.id)
    if short := [label for label, count in taken.items() if count < shots]:
        log.warning(f"These classes have fewer than {shots} clips: {some(short)}")
    return [span for span in spans if span.id in kept]


def with_ids(spans: Iterable[Span], ids: Collection[str]) -> list[Span]:
    known = {span.id: span for span in spans}
    if unknown := [name for name in ids if name not in known]:
        raise SpottingError(f"samples.only: no clip or segment has the id {some(unknown)}")
    return [known[name] for name in dict.fromkeys(ids)]


def _with_its_past(entry: Entry) -> Entry:
    """A user's range says where to guess, and a guess may look further back."""
    if entry.interval and entry.origin is not None:
        return replace(entry, events=None, interval=(entry.origin, entry.interval[1]))
    return replace(entry, events=None)


def _labelled_clock(track: Track, spans: Sequence[Span]) -> Clock:
    """Frame numbers count a video's frames, of which an array from elsewhere knows nothing."""
    entry, is_foreign = (
        spans[0].entry,
        isinstance(track.footage, FeatureFile) and not maker_of(track),
    )
    if not is_foreign or entry.rate or not any(isinstance(s.event.at, int) for s in spans):
        return track.timeline.clock
    if not (entry.path.exists() and (clock := open_video(entry.path).clock).timed):
        raise SpottingError(
            f"The labels of {entry.name!r} count frames, so they need its frame rate to fit "
            f"{track.footage.path}: give them in seconds, or put the video at {entry.path}"
        )
    return clock


def _require_no_seconds(track: Track, spans: Sequence[Span], gap: float | None) -> None:
    edges = {(span.event.at, span.event.until) for span in spans if span.event is not WHOLE}
    timed = [at for at, until in edges if isinstance(at, Fraction) and (at, until) != (0, LATEST)]
    if gap is not None or timed or any(span.entry.interval for span in spans):
        need = "place times in seconds" if gap is None else "find its cut-offs"
        raise SpottingError(f"{track.footage.path} needs an fps.txt, to {need}")


def _seconds(spans: Sequence[Span], clock: Clock) -> list[tuple[float, float]]:
    """Where each starts and ends. An end past the video's is cut back, unless both are."""

    def seconds(entry: Entry, moment: Fraction | int) -> float:
        if not isinstance(moment, int):
            return float(moment + clock.duration * (moment < 0))
        if moment < 0:
            frame = max(0, len(clock) + moment)
        else:
            (frame,) = replace(entry, events=(Event("", moment),)).event_frames(clock)
        late = max(0, frame - len(clock)) / clock.rate
        return float(int(clock.ticks[min(frame, len(clock))]) * clock.tick + late)

    times = []
    for _, entry, event, _ in spans:
        edges = entry.interval if entry.interval and event is WHOLE else (event.at, event.until)
        start, end = (seconds(entry, moment or 0) for moment in edges)
        times.append((max(0, start), min(end, max(start, float(clock.duration)))))
    return times
