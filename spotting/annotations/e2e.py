"""E2E-Spot's layout: `class.txt`, and a JSON list of videos for each split."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from spotting.annotations.catalog import Catalog, Entry, Event
from spotting.annotations.classes import classes_beside, speller
from spotting.annotations.fields import (
    FrameNumber,
    find_media,
    relative_path,
    split_file,
    stated_rate,
)
from spotting.annotations.records import records
from spotting.files import read_json


class _Event(Struct, gc=False):
    frame: FrameNumber
    label: str | int
    comment: str | None = None


class _Video(Struct):
    video: str | int
    events: list[Any] | None = None
    fps: float | None = None
    num_frames: Annotated[int, Meta(ge=0, le=10**8)] | None = None


def read_e2e(root: Path, split: str, *, videos: Sequence[str] = ("videos", "frames")) -> Catalog:
    """Read the file `split`. Each video is a file or a frame folder in one of `videos`."""
    file = split_file(root, split)
    return parse_e2e(read_json(file), file, [root / name for name in videos])


def parse_e2e(data: Any, file: Path, folders: Sequence[Path]) -> Catalog:
    classes = classes_beside(file)
    videos, spell = records(data, _Video, f"{file}, video"), speller(classes)
    return Catalog.of(file, classes, (_entry(video, file, folders, spell) for _, video in videos))


def _entry(
    video: _Video, file: Path, folders: Sequence[Path], spell: Callable[[str | int], str]
) -> Entry:
    name = relative_path(str(video.video))
    events = tuple(
        Event(spell(event.label), event.frame, {"comment": event.comment} if event.comment else {})
        for _, event in records(video.events or [], _Event, f"{file}, video {str(name)!r}, event")
    )
    return Entry(
        name=str(name),
        path=find_media(folders, name),
        events=None if video.events is None else events,
        rate=stated_rate(video.fps),
        length=video.num_frames,
    )
