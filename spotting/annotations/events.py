"""One table of events, with a row of `video,time,label` for each."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from spotting.annotations.catalog import Catalog, Entry, Event
from spotting.annotations.classes import (
    CLASS_FILE,
    classes_beside,
    keyword,
    speller,
    spellings,
    tidy,
)
from spotting.annotations.faults import fault
from spotting.annotations.fields import find_media, video_stem
from spotting.annotations.tables import Row, Table, read_table
from spotting.errors import SpottingError

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
SPELL_ALIKE = f"Spell them alike, or list the classes in {CLASS_FILE}."

OTHER_NAMES = {
    "video": "file filename file_name path clip video_name video_id video_file video_path",
    "time": "seconds second secs sec time_s time_sec time_secs time_seconds timestamp",
    "time_ms": "ms milliseconds position_ms timestamp_ms",
    "frame": "frame_number frame_index frame_no",
    "label": "class event action",
    "split": "subset",
}
ALIASES = {alias: name for name, aliases in OTHER_NAMES.items() for alias in aliases.split()}
MOMENTS: dict[str, Callable[[Row], Fraction | int]] = {
    "time": lambda row: row.seconds("time"),
    "time_ms": lambda row: Fraction(row.integer("time_ms"), 1000),
    "frame": lambda row: row.integer("frame"),
}
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class EventTable(NamedTuple):
    catalog: Catalog
    splits: dict[str, str]  # of each video, if a column gives them


@dataclass
class _Video:
    name: str  # as its rows first spell it, from the folder of videos on
    path: Path
    first: Row
    events: list[Event] = field(default_factory=list)
    split: str = ""


def is_table(path: Path) -> bool:
    return path.name.lower().endswith(TABLE_SUFFIXES) and not path.is_dir()


def event_table(file: Path) -> Table:
    return read_table(file, ["video", tuple(MOMENTS), "label"], aliases=ALIASES)


def read_events(file: Path, folders: Sequence[Path]) -> EventTable:
    return parse_events(event_table(file), folders)


def parse_events(table: Table, folders: Sequence[Path]) -> EventTable:
    """A row with neither time nor label names a video in which nothing happens."""
    classes = classes_beside(table.file)
    videos, event_of = _Videos(folders), _EventReader(table, classes)
    has_splits = "split" in table.columns
    for row in table:
        try:
            if len(row.cells) == 1:  # a footnote, or a row with another delimiter
                raise row.error(None, f"1 cell for {table.width} columns: {row.cells[0][:60]!r}")
            video = videos.of(row)
            if has_splits:
                _take_split(video, row)
            if event := event_of(row):
                video.events.append(event)
        except SpottingError as error:
            fault(error)
    if not classes:
        event_of.check_spellings()
    named = videos.named()
    entries = tuple(Entry(name, video.path, tuple(video.events)) for name, video in named.items())
    return EventTable(Catalog(classes, entries), _splits(named))


def read_videos(file: Path, folders: Sequence[Path]) -> Catalog:
    """A table of events, or one that only names videos."""
    table = read_table(file, ["video"], aliases=ALIASES)
    if table.columns.keys() & {"label", *MOMENTS}:
        return read_events(file, folders).catalog
    videos = _Videos(folders)
    for row in table:
        videos.of(row)
    return Catalog((), tuple(Entry(name, video.path) for name, video in videos.named().items()))


class _Videos:
    """`a`, `a.mp4` and `videos\\a.mp4` are one video, named as it is in its folder."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self.by_cell: dict[str, _Video] = {}
        self.by_file: dict[Path | str, _Video] = {}

    def of(self, row: Row) -> _Video:
        if (cell := row["video"]) not in self.by_cell:
            written = row.path("video")
            name, path = self._within(written), find_media(self.folders, written)
            if not written.name:
                raise row.error("video", f"{cell!r} is not the name of a video")
            found = path.exists()
            name += path.suffix if found and path.stem == written.name else ""
            key = path if found else video_stem(name)
            self.by_cell[cell] = self.by_file.setdefault(key, _Video(name, path, row))
        return self.by_cell[cell]

    def named(self) -> dict[str, _Video]:
        """Endings are kept only where they tell two files apart."""
        videos = self.by_file.values()
        uses = Counter(video_stem(video.name) for video in videos)
        named: dict[str, _Video] = {}
        for video in videos:
            name = stem if uses[stem := video_stem(video.name)] == 1 else video.name
            named[name if name not in named else str(video.path)] = video
        return named

    def _within(self, written: PurePosixPath) -> str:
        home = self.folders[0].absolute()
        for start in (home, Path(home.name)):
            if written.is_relative_to(start.as_posix()) and len(written.parts) > len(start.parts):
                return tidy(str(written.relative_to(start.as_posix())))
        return tidy(str(written))


class _EventReader:
    def __init__(self, table: Table, classes: Sequence[str]) -> None:
        self.moments = [name for name in MOMENTS if name in table.columns]
        # All events count alike, in the first of these columns that is filled in.
        filled = (name for name in self.moments[:-1] if any(_cells(table, name)))
        self.moment = next(filled, self.moments[-1])
        own = {*OTHER_NAMES, *(alias for alias, name in ALIASES.items() if name in MOMENTS)}
        self.further = [name for name in table.columns if name not in own]
        self.spell = speller(classes)
        self.first_rows: dict[str, Row] = {}
        self.notes: dict[tuple[str, ...], dict[str, str]] = {}  # shared, to save memory

    def __call__(self, row: Row) -> Event | None:
        if not (row["label"] or any(row[name] for name in self.moments)):
            return None
        at, label = MOMENTS[self.moment](row), self.spell(row.text("label"))
        self.first_rows.setdefault(label, row)
        if (cells := tuple([row[name] for name in self.further])) not in self.notes:
            self.notes[cells] = {
                name: keyword(cell) if name in ("team", "visibility") else tidy(cell)
                for name, cell in zip(self.further, cells, strict=True)
                if cell
            }
        return Event(label, at, self.notes[cells])

    def check_spellings(self) -> None:
        for first, *others in spellings(self.first_rows).values():
            for other in others:
                cause = f"{other!r} is spelled {first!r} on line {self.first_rows[first].line}"
                fault(self.first_rows[other].error("label", f"{cause}. {SPELL_ALIKE}"))


def _cells(table: Table, column: str) -> Iterable[str]:
    at = table.columns[column]
    return (cell for row in table for cell in row.cells[at : at + 1])


def _take_split(video: _Video, row: Row) -> None:
    if not (cell := row["split"]):
        return
    if not (split := SPLITS.get(cell.lower())):
        fault(row.error("split", f"{cell!r} is none of train, val and test"))
    elif video.split not in ("", split):
        cause = f"{video.name!r} is in two splits: {split} here, and {video.split} above"
        fault(row.error("split", cause))
    else:
        video.split = split


def _splits(videos: dict[str, _Video]) -> dict[str, str]:
    """One row of a video is enough to give its split."""
    if not any(video.split for video in videos.values()):
        return {}
    for name, video in videos.items():
        if not video.split:
            fault(video.first.error("split", f"no row gives the split of {name!r}"))
    return {name: video.split or "train" for name, video in videos.items()}
