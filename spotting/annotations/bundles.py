"""50Salads and Breakfast: a bundle names each video's file of labels."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Literal

from spotting.annotations.catalog import Entry, Event
from spotting.annotations.faults import skipping_faults
from spotting.annotations.fields import find_media, relative_path, split_file
from spotting.annotations.spans import SpanCatalog
from spotting.errors import SpottingError
from spotting.files import read_text
from spotting.settings import Rate

BREAKFAST = re.compile(r"(P\d+)_([a-z]+)(\d*)_(P\d+_.+)")
STAGE = re.compile(r"(.+)_(?:prep|core|post)")
NUMBERED = re.compile(r"(?:\d+\s+)?(.+)")
RANGE = re.compile(r"(\d{1,9})[\s-]+(\d{1,9})\s+(.+)")
STAMPS = re.compile(r"(\d+)\s+(\d+)\s+(.+)")

Form = Literal["frames", "ranges", "stamps"]
Run = tuple[str, int, int]  # a class, its first frame, and the frame after its last


def read_bundle(
    root: Path,
    split: str,
    *,
    rate: Rate,
    videos: Sequence[str] = ("videos", "."),
    labels: str = "groundTruth",
    form: Form = "frames",
) -> SpanCatalog:
    """`form` is a class for each frame, or the original one: Breakfast's, or else 50Salads'."""
    mapping = root / "mapping.txt"
    classes = tuple(_matched(NUMBERED, mapping, *line)[0] for line in _lines(mapping))
    folders, period, entries = [root / name for name in videos], 1 / Fraction(str(rate)), []
    read = {"frames": _by_frame, "ranges": _by_range, "stamps": _by_stamp}[form]
    for _, line in _lines(split_file(root, split)):
        with skipping_faults():
            name = relative_path(line).stem
            video = _find(folders, name)
            runs = list(read(root / labels, name, video))
            if odd := [label for label, _, _ in runs if label not in classes]:
                raise SpottingError(f"The labels of {name} have {odd[0]!r}, which {mapping} lacks")
            events = (Event(label, a * period, until=b * period) for label, a, b in runs)
            entries.append(Entry(name, video, tuple(events), rate=rate))
    return SpanCatalog(classes, tuple(entries), "action")


def _lines(file: Path) -> list[tuple[int, str]]:
    lines = enumerate(map(str.strip, read_text(file).splitlines()), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def _matched(pattern: re.Pattern[str], file: Path, number: int, line: str) -> tuple[str, ...]:
    if not (match := pattern.fullmatch(line)):
        raise SpottingError(f"{file}, line {number}: {line[:60]!r} is not a start, end and class")
    return match.groups()


def _find(folders: Sequence[Path], name: str) -> Path:
    """Breakfast has a folder for each person and camera, and two files for a stereo one."""
    places = [name]
    if match := BREAKFAST.fullmatch(name):
        person, camera, number, dish = match.groups()
        stereo = [f"{person}/stereo/{dish}_ch{channel}" for channel in (1, 0)]
        places += stereo if camera == "stereo" else [f"{person}/{camera}{number}/{dish}"]
    found = [find_media(folders, PurePosixPath(place)) for place in places]
    return next(filter(Path.exists, found), found[-1])


def _by_frame(folder: Path, name: str, video: Path) -> Iterator[Run]:
    start, file = 0, folder / f"{name}.txt"
    if not (lines := _lines(file)):
        raise SpottingError(f"{file} is empty")
    for label, run in groupby(line for _, line in lines):
        yield label, start, (start := start + len(list(run)))


def _by_range(folder: Path, name: str, video: Path) -> Iterator[Run]:
    """Lines such as `31-150 pour_milk`, beside the video, count from 1 and include their end."""
    file = video.with_name(f"{video.name}.labels")
    for first, last, label in (_matched(RANGE, file, *line) for line in _lines(file)):
        if int(first) <= int(last):
            yield label, max(0, int(first) - 1), int(last)


def _by_stamp(folder: Path, name: str, video: Path) -> Iterator[Run]:
    """Runs of one class are its preparation, core and aftermath. Other lines are coarser."""
    number = name.removeprefix("rgb-")
    file, clock = folder / f"{number}-activityAnnotation.txt", f"timestamps-{number}.txt"
    stamps = next(filter(Path.exists, [folder.with_name("timestamps") / clock]), folder / clock)
    frames = {line.split()[0]: frame for frame, (_, line) in enumerate(_lines(stamps))}
    for first, last, label in (_matched(STAMPS, file, *line) for line in _lines(file)):
        if stage := STAGE.fullmatch(label):
            if not frames.keys() >= {first, last}:
                raise SpottingError(f"{file}: {first} or {last} is not in {stamps}")
            yield stage[1], frames[first], frames[last] + 1
