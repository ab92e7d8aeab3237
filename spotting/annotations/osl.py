"""OpenSportsLab's JSON: the older form with `videos`, and the newer one with `data`."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from msgspec import Struct, field

from spotting.annotations.catalog import Catalog, Entry, Event
from spotting.annotations.classes import keyword, speller, tidy
from spotting.annotations.faults import fault, skipping_faults
from spotting.annotations.fields import (
    Milliseconds,
    find_media,
    parse_game_time,
    relative_path,
    seconds_of,
    split_file,
    stated_rate,
)
from spotting.annotations.heads import Heads
from spotting.annotations.records import record, records
from spotting.errors import SpottingError
from spotting.files import read_json


class _Event(Struct, gc=False):
    label: str | int
    head: str | None = None
    position_ms: Milliseconds | None = None
    position: Milliseconds | None = None
    game_time: str | None = field(name="gameTime", default=None)
    team: str | None = None
    visibility: str | None = None


class _Interval(Struct):
    start_time_ms: Milliseconds
    end_time_ms: Milliseconds
    period: str | int = ""


class _Extent(Struct):
    annotation_status: Literal["verified", "unlabeled", "excluded"] | None = None
    intervals: list[_Interval] | None = None


class _Input(Struct):
    path: str
    type: str = "video"
    fps: float | None = None


class _Sample(_Extent):
    metadata: _Extent | None = None
    inputs: list[_Input] = field(default_factory=list)
    events: list[Any] | None = None
    # The older form's names.
    path: str | None = None
    path_video: str | None = None
    path_features: str | None = None
    annotations: list[Any] | None = None


class _Head(Struct):
    labels: list[str | int]


class _File(Struct):
    labels: list[str | int] | dict[str, _Head] = field(default_factory=list)
    data: list[Any] | None = None
    videos: list[Any] | None = None


def read_osl(
    root: Path, split: str, *, videos: Sequence[str] = (".", "videos"), head: str | None = None
) -> Catalog:
    """Read the file `split`. Media are sought in the `videos` folders, then beside the file."""
    file = split_file(root, split)
    return parse_osl(read_json(file), file, [root / name for name in videos], head)


def parse_osl(data: Any, file: Path, folders: Sequence[Path], head: str | None) -> Catalog:
    content = record(data, _File, file)
    listed = content.videos if content.data is None else content.data
    if listed is None:
        raise SpottingError(f"{file} is not OSL JSON: it has neither `data` nor `videos`")
    samples = {f"{file}, video {n}": s for n, s in records(listed, _Sample, f"{file}, video")}
    # Where other videos have events, one without the key is a video in which nothing happens.
    labelled = any(s.events is not None or s.annotations is not None for s in samples.values())
    samples = {place: s for place, s in samples.items() if _status(s) != "excluded"}
    declared, flat = _classes(content)
    spell = speller(flat)
    events = {
        place: list(_events(sample, place, spell))
        for place, sample in samples.items()
        if labelled and _status(sample) != "unlabeled"
    }
    used = {name for found in events.values() for name, _ in found if name}
    heads = Heads(file, declared, used, head)
    entries: list[Entry] = []
    for place, sample in samples.items():
        with skipping_faults():
            ours = heads.events(events.pop(place)) if place in events else None
            entries.extend(_entries(sample, ours, [*folders, file.parent], place))
    heads.report()
    return Catalog.of(file, declared.get(heads.chosen or "", flat), entries)


def _classes(content: _File) -> tuple[dict[str, list[str]], list[str]]:
    """Those of each head, or else the older form's one list."""
    if isinstance(content.labels, list):
        return {}, list(map(tidy, content.labels))
    return {name: list(map(tidy, head.labels)) for name, head in content.labels.items()}, []


def _status(sample: _Sample) -> str | None:
    return sample.annotation_status or (sample.metadata or _Extent()).annotation_status


def _entries(
    sample: _Sample, events: tuple[Event, ...] | None, folders: Sequence[Path], place: str
) -> list[Entry]:
    path, rate = _media(sample, place)
    entry = Entry(str(path.with_suffix("")), find_media(folders, path), events, rate=rate)
    intervals = sample.intervals or (sample.metadata or _Extent()).intervals
    return list(_cut(entry, intervals, place)) if intervals else [entry]


def _media(sample: _Sample, place: str) -> tuple[PurePosixPath, float | None]:
    videos = [
        (media.path, media.fps) for media in sample.inputs if media.type.strip().lower() == "video"
    ]
    if older := sample.path or sample.path_video or sample.path_features:
        videos.append((older, None))
    if len(videos) != 1 or not relative_path(videos[0][0]).name:
        raise SpottingError(f"{place}: spotting needs the path of exactly one video")
    path, rate = videos[0]
    return relative_path(path), stated_rate(rate)


def _events(
    sample: _Sample, place: str, spell: Callable[[str | int], str]
) -> Iterator[tuple[str | None, Event]]:
    """Each event, with the head that it names."""
    for number, event in records(
        sample.events or sample.annotations or [], _Event, f"{place}, event"
    ):
        try:
            seconds = _seconds(event, place, number)
        except SpottingError as error:
            fault(error)
            continue
        notes = (("team", event.team), ("visibility", event.visibility))
        yield event.head, Event(spell(event.label), seconds, {k: keyword(v) for k, v in notes if v})


def _seconds(event: _Event, place: str, number: int) -> Fraction:
    position = event.position if event.position_ms is None else event.position_ms
    if position is not None:
        return seconds_of(position)
    if not event.game_time:
        raise SpottingError(f"{place}, event {number}: {event.label!r} has no position_ms")
    return parse_game_time(event.game_time, f"{place}, event {number}")[1]


def _cut(entry: Entry, intervals: list[_Interval], place: str) -> Iterator[Entry]:
    """Only the intervals were annotated, so each stands as a video of its own."""
    spans = [(seconds_of(span.start_time_ms), seconds_of(span.end_time_ms)) for span in intervals]
    starts, ends = sorted(start for start, _ in spans), sorted(end for _, end in spans)
    events = sorted(entry.events or (), key=lambda event: event.at)
    for event in events:
        if bisect_right(starts, event.at) - bisect_right(ends, event.at) != 1:
            cause = f"{event.label!r} at {float(event.at)} s is not in exactly one interval"
            fault(SpottingError(f"{place}: {cause}"))
    times = [event.at for event in events]
    for number, (interval, (start, end)) in enumerate(zip(intervals, spans, strict=True), start=1):
        within = entry.events and tuple(events[bisect_left(times, start) : bisect_left(times, end)])
        name = f"{entry.name}.interval-{number:02}-{interval.period}"
        yield replace(entry, name=name, events=within, interval=(start, end))
