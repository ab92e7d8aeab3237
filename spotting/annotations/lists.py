"""Lists of clips: `path,label`, DALI's `path label [start [end]]`, or a folder for each class."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Literal

from spotting.annotations.catalog import Event
from spotting.annotations.classes import classes_beside, speller, tidy
from spotting.annotations.events import ALIASES
from spotting.annotations.faults import skipping_faults
from spotting.annotations.fields import split_file
from spotting.annotations.loose import read_files
from spotting.annotations.spans import UNKNOWN, WHOLE, SpanCatalog, by_video
from spotting.annotations.tables import SPACES, Row, read_table
from spotting.errors import SpottingError
from spotting.video.opening import VIDEO_SUFFIXES

Unit = Literal["seconds", "frames"]

COLUMNS = ("video", "label", "start", "end")
ENDING = re.compile(f"(.*?(?:{'|'.join(map(re.escape, VIDEO_SUFFIXES))}))\\s+(.*)", re.IGNORECASE)
NUMBER = re.compile(r"\+?(-?\d{1,9})(?:[.,]0+)?")
LAST_FRAME = 10**9


def read_list(
    root: Path, split: str, *, videos: Sequence[str] = (".", "videos"), unit: Unit = "seconds"
) -> SpanCatalog:
    """A label is a name, or a number from 0, which class.txt may name. -1 stands for none."""
    file = split_file(root, split)
    if file.is_dir():
        return _read_folders(file)
    return parse_list(file, [*(root / name for name in videos), file.parent], unit)


def parse_list(file: Path, folders: Sequence[Path], unit: Unit = "seconds") -> SpanCatalog:
    layouts = [COLUMNS[:width] for width in (2, 3, 4)]
    table = read_table(file, COLUMNS[:2], aliases=ALIASES, headless=layouts)
    widest = replace(table, columns={name: at for at, name in enumerate(COLUMNS)}, width=4)
    classes, events = classes_beside(file), []
    label_of = label_reader("label", classes)
    for row in table:
        if not table.header_line:  # its rows may differ in length
            row = Row(widest, row.line, _words(row) if table.delimiter == SPACES else row.cells)
        with skipping_faults():
            events.append((row.path("video"), replace(_range(row, unit), label=label_of(row))))
    return SpanCatalog(classes, by_video(events, folders))


def label_reader(column: str, classes: Sequence[str] = ()) -> Callable[[Row], str]:
    """A function that gives a row's label as `classes` has it, by name or by number."""
    spell, known = speller(classes), set(classes)

    def label(row: Row) -> str:
        if (name := spell(row.text(column))) in known:
            return name
        number = int(match[1]) if (match := NUMBER.fullmatch(name)) else None
        if number == -1:
            return UNKNOWN
        if not classes:
            return name if number is None else str(number)
        if number is None or not 0 <= number < len(classes):
            raise row.error(column, f"{name!r} is not one of the {len(classes)} listed classes")
        return classes[number]

    return label


def _words(row: Row) -> list[str]:
    """The path may hold spaces: it reaches to its ending."""
    match = ENDING.fullmatch(" ".join(row.cells))
    return [match[1], *match[2].split()] if match else row.cells


def _range(row: Row, unit: Unit) -> Event:
    def moment(column: str) -> Fraction | int:
        cells = [cell.removeprefix("-") for cell in row.cells]
        unsigned, sign = replace(row, cells=cells), -1 if row[column].startswith("-") else 1
        return sign * (unsigned.integer(column) if unit == "frames" else unsigned.seconds(column))

    if not (row["start"] or row["end"]):
        return WHOLE
    start = moment("start")
    # To DALI, an end of 0 is the end of the video.
    end = (moment("end") if row["end"] else 0) or (LAST_FRAME if unit == "frames" else WHOLE.until)
    assert end is not None
    if start > end and (start < 0) == (end < 0):
        raise row.error("end", "the clip ends before it starts")
    return Event(UNKNOWN, start, until=end)


def _read_folders(root: Path) -> SpanCatalog:
    entries = read_files(root).entries
    if loose := [entry.path for entry in entries if "/" not in entry.name]:
        raise SpottingError(f"{root} should hold a folder for each class, but has {loose[0].name}")
    labelled = (
        replace(entry, events=(replace(WHOLE, label=tidy(entry.name.partition("/")[0])),))
        for entry in entries
    )
    return SpanCatalog((), tuple(labelled))
