"""A catalog's entries, opened and sampled."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec.structs import replace

from spotting.annotations import Catalog, Entry
from spotting.errors import SpottingError, some
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling, Timeline
from spotting.video import Footage, Size, open_videos
from spotting.video.clock import Integers

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Track:
    """One video as a model sees it."""

    name: str
    footage: Footage
    timeline: Timeline
    size: Size  # after resizing
    positions: Integers  # of its events, in `timeline.frames`
    labels: Integers  # of its events, in the list of classes
    entry: Entry  # its labels as they were written, for the metrics that count in seconds

    def __len__(self) -> int:
        return len(self.timeline.picks)

    def event_steps(self) -> tuple[Integers, Integers]:
        """The step and the class of each event that lies within the video."""
        seen = self.positions < len(self.timeline.frames)
        frames = self.timeline.frames[self.positions[seen]]
        return self.timeline.picks.searchsorted(frames).astype(np.int64), self.labels[seen]

    def under(self, head: str, labels: Sequence[str]) -> Self:
        """With its events numbered by their label under `head`. Any other comes after `labels`."""
        noted = (event.notes.get(head) for event in self.entry.events or ())
        numbers = [labels.index(note) if note in labels else len(labels) for note in noted]
        return dataclasses.replace(self, labels=np.array(numbers, np.int64))


def open_tracks(catalog: Catalog, sampling: Sampling, framing: Framing) -> list[Track]:
    entries = catalog.entries
    if missing := [entry.path for entry in entries if not entry.path.exists()]:
        raise SpottingError(
            f"{len(missing)} of {len(entries)} videos are missing: {some(missing, 3)}"
        )
    videos = open_videos([entry.path for entry in entries], [entry.rate for entry in entries])
    tracks = [
        make_track(entry, footage, catalog.classes, sampling, framing)
        for entry, footage in zip(entries, videos, strict=True)
    ]
    _report(tracks)
    return tracks


def make_track(
    entry: Entry, footage: Footage, classes: Sequence[str], sampling: Sampling, framing: Framing
) -> Track:
    timeline = sampling.timeline(footage.clock, entry.interval)
    if timeline.start >= timeline.stop:
        raise SpottingError(f"The interval {entry.name!r} holds no frame of {entry.path}")
    if (
        entry.origin is not None
        and (origin := footage.clock.frame_at(entry.origin)) < timeline.start
    ):
        timeline = dataclasses.replace(timeline, origin=origin)
    placed = place_events(entry, timeline, classes)
    return Track(entry.name, footage, timeline, framing.resized(footage), *placed, entry)


def place_events(
    entry: Entry, timeline: Timeline, classes: Sequence[str]
) -> tuple[Integers, Integers]:
    """The nearest sampled frame and the class number of each event."""
    labels = [classes.index(event.label) for event in entry.events or ()]
    return timeline.nearest(entry.event_frames(timeline.clock)), np.array(labels, np.int64)


def as_trained(
    tracks: Sequence[Track], sampling: Sampling, framing: Framing
) -> tuple[Sampling, Framing]:
    """The rules that show other videos to a model the way that `tracks` were shown to it."""
    timed = (track.timeline for track in tracks if track.timeline.rate)
    usual = (each.by_time or each.clock.usual_rate / each.stride for each in timed)
    rates = Counter(round(rate, 2) or rate for rate in usual)
    canvases = {framing.canvas(track.size) for track in tracks}
    largest = Size(*map(max, zip(*canvases, strict=True)))
    stride = Counter(track.timeline.stride for track in tracks).most_common(1)[0][0]
    return replace(
        sampling, stride=stride, rates=tuple(r for r, _ in rates.most_common())
    ), replace(
        framing,
        height=max(track.size.height for track in tracks),
        pad_to=largest if len(canvases) > 1 else framing.pad_to,
    )


def _report(tracks: Sequence[Track]) -> None:
    if timed := [track.name for track in tracks if track.timeline.by_time]:
        log.info(f"No whole stride gives the rate, so frames are picked by time in {some(timed)}")
    late = {
        track.name: int((track.positions >= len(track.timeline.frames)).sum()) for track in tracks
    }
    if total := sum(late.values()):
        names = (name for name, count in late.items() if count)
        log.warning(f"{total} events lie past the end of their video, in {some(names)}")
    if shared := sum(len(track.positions) - len(set(track.positions)) for track in tracks):
        log.info(f"{shared} events share a sampled frame with another")
