"""Input that comes without a data set's config: bare videos, or one annotation file."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spotting.annotations.catalog import Catalog, Entry
from spotting.annotations.e2e import parse_e2e
from spotting.annotations.events import is_table, read_videos
from spotting.annotations.fields import MEDIA_FOLDERS
from spotting.annotations.osl import parse_osl
from spotting.annotations.soccernet import parse_game
from spotting.errors import SpottingError
from spotting.files import read_json
from spotting.video.folder import frames_among
from spotting.video.opening import VIDEO_SUFFIXES


def read_any(path: Path, *, videos: Path | None = None, head: str | None = None) -> Catalog:
    """A video, a folder of videos, a table of events, or annotations in any JSON that we read."""
    if not path.exists():
        raise SpottingError(f"There is no file or folder {path}")
    if is_table(path):
        return read_videos(path, media_folders(path, videos))
    if path.is_dir() or not path.name.lower().endswith((".json", ".json.gz")):
        return read_files(path)
    return parse_any(read_json(path), path, videos=videos, head=head)


def parse_any(data: Any, path: Path, *, videos: Path | None = None, head: str | None) -> Catalog:
    folders = media_folders(path, videos)
    if isinstance(data, list):
        return parse_e2e(data, path, folders)
    if isinstance(data, dict) and "annotations" in data:
        return parse_game(data, path)
    return parse_osl(data, path, folders, head)


def media_folders(file: Path, videos: Path | None = None) -> list[Path]:
    return [videos] if videos else [file.parent / name for name in MEDIA_FOLDERS]


def read_files(root: Path) -> Catalog:
    """The video `root`, or every video and frame folder below it, without labels."""
    paths = sorted(_walk(root)) if root.is_dir() else [root]
    if not paths:
        raise SpottingError(f"There is no video or folder of frames in {root}")
    names = [Path(root.absolute().name) if p == root else p.relative_to(root) for p in paths]
    stems = [n if p.is_dir() else n.with_suffix("") for n, p in zip(names, paths, strict=True)]
    uses = Counter(stems)
    entries = (
        Entry((stem if uses[stem] == 1 else name).as_posix(), path)
        for path, name, stem in zip(paths, names, stems, strict=True)
    )
    return Catalog((), tuple(entries))


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    for folder, below, files in os.walk(root, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            below.clear()
            continue
        seen.add(real)
        below[:] = sorted(name for name in below if not name.startswith("."))
        videos = [f for f in files if f.lower().endswith(VIDEO_SUFFIXES) and not f.startswith(".")]
        yield from (Path(folder, name) for name in videos)
        if not videos and frames_among(files):
            yield Path(folder)
