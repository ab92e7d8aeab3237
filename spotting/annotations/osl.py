"""OpenSportsLab's JSON: the older form with `videos`, and the newer one with `data`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from msgspec import Struct, field

from spotting.annotations.catalog import Catalog, Entry, Event
from spotting.annotations.fields import (
    Milliseconds,
    find_media,
    parse_game_time,
    relative_path,
    seconds_of,
    split_file,
)
from spotting.errors import SpottingError, some
from spotting.files import read_json
from spotting.settings import convert


class _Event(Struct):
    label: str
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
    events: list[_Event] | None = None
    # The older form's names.
    path: str | None = None
    path_video: str | None = None
    path_features: str | None = None
    annotations: list[_Event] | None = None


class _Head(Struct):
    labels: list[str]


class _File(Struct):
    labels: list[str] | dict[str, _Head] = field(default_factory=list)
    data: list[_Sample] | None = None
    videos: list[_Sample] | None = None


def read_osl(
    root: Path, split: str, *, videos: Sequence[str] = (".", "videos"), head: str | None = None
) -> Catalog:
    """Read the file `split`. Media are sought in the `videos` folders, then beside the file."""
    file = split_file(root, split)
    return parse_osl(read_json(file), file, [root / name for name in videos], head)


def parse_osl(data: Any, file: Path, folders: Sequence[Path], head: str | None) -> Catalog:
    content = convert(data, _File, file)
    samples = content.videos if content.data is None else content.data
    if samples is None:
        raise SpottingError(f"{file} is not OSL JSON: it has neither `data` nor `videos`")
    head, classes = _choose_head(content, samples, head, file)
    one_head = not isinstance(content.labels, dict) or len(content.labels) == 1
    # Where other videos have events, one without the key is a video in which nothing happens.
    labelled = any(
        sample.events is not None or sample.annotations is not None for sample in samples
    )

    def is_ours(event: _Event) -> bool:
        return event.head == head if event.head and head else one_head or event.label in classes

    entries: list[Entry] = []
    for number, sample in enumerate(samples):
        place = f"{file}, video {number + 1}"
        extent = sample.metadata or _Extent()
        status = sample.annotation_status or extent.annotation_status
        if status == "excluded":
            continue
        events = None
        if labelled and status != "unlabeled":
            listed = filter(is_ours, sample.events or sample.annotations or ())
            events = tuple(_event(event, file, place) for event in listed)
        path, rate = _media(sample, place)
        name = str(path.with_suffix(""))
        entry = Entry(name, find_media([*folders, file.parent], path), events, rate=rate)
        intervals = sample.intervals or extent.intervals
        entries.extend(_cut(entry, intervals, place) if intervals else [entry])
    return Catalog(tuple(name.strip() for name in classes), tuple(entries))


def _choose_head(
    content: _File, samples: list[_Sample], head: str | None, file: Path
) -> tuple[str | None, list[str]]:
    if not isinstance(content.labels, dict):
        return head, content.labels
    used = {event.head for sample in samples for event in sample.events or ()}
    heads = [name for name in content.labels if name in used] or list(content.labels)
    if head is None and len(heads) > 1:
        raise SpottingError(
            f"{file} has several heads: {some(heads)}. Choose one with dataset.reader.head."
        )
    head = head or next(iter(heads), None)
    if head is None:
        return None, []
    if head not in content.labels:
        raise SpottingError(f"{file} has no head {head!r}, only {some(content.labels)}")
    return head, content.labels[head].labels


def _media(sample: _Sample, place: str) -> tuple[PurePosixPath, float | None]:
    videos = [
        (media.path, media.fps) for media in sample.inputs if media.type.strip().lower() == "video"
    ]
    if older := sample.path or sample.path_video or sample.path_features:
        videos.append((older, None))
    if len(videos) != 1 or not relative_path(videos[0][0]).name:
        raise SpottingError(f"{place}: spotting needs the path of exactly one video")
    path, rate = videos[0]
    return relative_path(path), rate if rate and rate > 0 else None


def _event(event: _Event, file: Path, place: str) -> Event:
    position = event.position if event.position_ms is None else event.position_ms
    if position is not None:
        seconds = seconds_of(position)
    elif event.game_time:
        _, seconds = parse_game_time(event.game_time, file)
    else:
        raise SpottingError(f"{place}: an event {event.label!r} has no position_ms")
    notes = {"team": event.team, "visibility": event.visibility}
    return Event(event.label.strip(), seconds, {key: note for key, note in notes.items() if note})


def _cut(entry: Entry, intervals: list[_Interval], place: str) -> Iterator[Entry]:
    """Only the intervals were annotated, so each stands as a video of its own."""
    spans = [(seconds_of(span.start_time_ms), seconds_of(span.end_time_ms)) for span in intervals]
    for event in entry.events or ():
        if sum(start <= event.at < end for start, end in spans) != 1:
            raise SpottingError(
                f"{place}: {event.label!r} at {float(event.at)} s is not in exactly one interval"
            )

    def within(start: Fraction, end: Fraction) -> tuple[Event, ...] | None:
        return entry.events and tuple(event for event in entry.events if start <= event.at < end)

    for number, (interval, span) in enumerate(zip(intervals, spans, strict=True), start=1):
        name = f"{entry.name}.interval-{number:02}-{interval.period}"
        yield replace(entry, name=name, events=within(*span), interval=span)
