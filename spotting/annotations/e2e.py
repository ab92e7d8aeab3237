"""E2E-Spot's layout: `class.txt`, and a JSON list of videos for each split."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from spotting.annotations.catalog import Catalog, Entry, Event
from spotting.annotations.fields import FrameNumber, find_media, relative_path, split_file
from spotting.errors import SpottingError
from spotting.files import read_json
from spotting.settings import convert


class _Event(Struct):
    frame: FrameNumber
    label: str
    comment: str | None = None


class _Video(Struct):
    video: str | int
    events: list[_Event] | None = None
    fps: float | None = None
    num_frames: FrameNumber | None = None


def read_e2e(root: Path, split: str, *, videos: Sequence[str] = ("videos", "frames")) -> Catalog:
    """Read the file `split`. Each video is a file or a frame folder in one of `videos`."""
    file = split_file(root, split)
    return parse_e2e(read_json(file), file, [root / name for name in videos])


def parse_e2e(data: Any, file: Path, folders: Sequence[Path]) -> Catalog:
    entries = tuple(_entry(video, folders) for video in convert(data, list[_Video], file))
    return Catalog(_read_classes(file.with_name("class.txt")), entries)


def _entry(video: _Video, folders: Sequence[Path]) -> Entry:
    name = relative_path(str(video.video))
    events = tuple(
        Event(event.label.strip(), event.frame, {"comment": event.comment} if event.comment else {})
        for event in video.events or ()
    )
    return Entry(
        name=str(name),
        path=find_media(folders, name),
        events=None if video.events is None else events,
        rate=video.fps if video.fps and video.fps > 0 else None,  # FineDiving has -1
        length=video.num_frames,
    )


def _read_classes(file: Path) -> tuple[str, ...]:
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines() if file.exists() else []
    except UnicodeError:
        raise SpottingError(f"{file} is not UTF-8 text: save it as UTF-8") from None
    return tuple(line.strip() for line in lines if line.strip())
