"""Actions that are a verb and a noun: EPIC-Kitchens' tables, and RULSTM's of it and of EGTEA."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Self

from spotting.annotations.catalog import Event
from spotting.annotations.faults import skipping_faults
from spotting.annotations.fields import split_file
from spotting.annotations.lists import label_reader
from spotting.annotations.segments import PARTS, parts_of, segment, segment_table
from spotting.annotations.spans import UNKNOWN, SpanCatalog, by_video
from spotting.annotations.tables import Row, Table, read_table
from spotting.errors import SpottingError

RULSTM_COLUMNS = ("id", "video", "start", "end", "verb", "noun", "action")
RULSTM_RATE = 30
# The files that list classes on which recall is also reported.
SUBSETS = {"tail": "EPIC_100_tail_{}s.csv", "many_shot": "EPIC_many_shot_{}s.csv"}

Events = list[tuple[PurePosixPath, Event]]


def read_epic(root: Path, split: str, *, videos: Sequence[str] = ("videos", ".")) -> SpanCatalog:
    """EPIC-Kitchens-55 or -100, with the lists of classes that lie beside the table."""
    return parse_epic(segment_table(split_file(root, split)), [root / name for name in videos])


def parse_epic(table: Table, folders: Sequence[Path]) -> SpanCatalog:
    names, events = _Names.beside(table.file), Events()
    readers = {head: label_reader(f"{head}_class", names.heads[head]) for head in PARTS}
    for row in table:
        with skipping_faults():
            parts = {head: read(row) for head, read in readers.items() if row[f"{head}_class"]}
            event = segment(row, row.seconds("start"), row.seconds("end"), parts)
            events.append((row.path("video"), replace(event, label=names.action(parts))))
    return names.catalog(events, folders)


def read_rulstm(root: Path, split: str, *, videos: Sequence[str] = ("videos", ".")) -> SpanCatalog:
    return parse_rulstm(split_file(root, split), [root / name for name in videos])


def parse_rulstm(file: Path, folders: Sequence[Path]) -> SpanCatalog:
    table = read_table(file, RULSTM_COLUMNS[:4], headless=[RULSTM_COLUMNS, RULSTM_COLUMNS[:4]])
    names, events = _Names.beside(file), Events()
    classes = {**names.heads, "action": tuple(names.actions.values())}
    readers = {head: label_reader(head, listed) for head, listed in classes.items()}
    for row in table:
        if not any(row.cells[table.width :]):  # whole numbers have no decimal comma to blame
            del row.cells[table.width :]
        with skipping_faults():
            labels = {head: read(row) for head, read in readers.items() if row[head]}
            start, end = (Fraction(row.integer(edge), RULSTM_RATE) for edge in ("start", "end"))
            event = replace(segment(row, start, end, labels), label=labels.get("action", UNKNOWN))
            events.append((row.path("video"), event))
    return names.catalog(events, folders)


@dataclass
class _Names:
    folder: Path
    heads: dict[str, tuple[str, ...]]  # of verbs and nouns; empty if only numbers are known
    actions: dict[tuple[str, ...], str]  # by verb and noun, in order; empty if any pair is one

    @classmethod
    def beside(cls, file: Path) -> Self:
        heads = {head: _read_keys(file.parent, head) for head in PARTS}
        listing = file.with_name("actions.csv")
        return cls(file.parent, heads, _read_actions(listing, heads) if listing.exists() else {})

    def action(self, parts: Mapping[str, str]) -> str:
        if not all(pair := tuple(parts.get(head, UNKNOWN) for head in PARTS)):
            return UNKNOWN
        return self.actions.get(pair, UNKNOWN) if self.actions else " ".join(pair)

    def catalog(self, events: Events, folders: Sequence[Path]) -> SpanCatalog:
        parts = {name: dict(zip(PARTS, pair, strict=True)) for pair, name in self.actions.items()}
        return SpanCatalog(
            tuple(self.actions.values()),
            by_video(events, folders, _participants_folders),
            "action",
            self.heads,
            parts or parts_of((event for _, event in events), PARTS),
            {name: found for name, files in SUBSETS.items() if (found := self._subset(files))},
        )

    def _subset(self, pattern: str) -> dict[str, set[str]]:
        subset = {}
        for head in PARTS:
            if (file := self.folder / pattern.format(head)).exists():
                table = read_table(file, [(f"{head}_class", head)])
                column = f"{head}_class" if f"{head}_class" in table.columns else head
                subset[head] = set(map(label_reader(column, self.heads[head]), table))
        return subset


def _participants_folders(video: str) -> tuple[str, str]:
    participant = video.partition("_")[0]
    return participant, f"{participant}/videos"


def _read_keys(folder: Path, head: str) -> tuple[str, ...]:
    for name in (f"EPIC_100_{head}_classes.csv", f"EPIC_{head}_classes.csv"):
        if (folder / name).exists():
            table = read_table(folder / name, ["key"], aliases={"class_key": "key"})
            return _distinct([row.text("key") for row in table])
    return ()


def _read_actions(file: Path, heads: Mapping[str, Sequence[str]]) -> dict[tuple[str, ...], str]:
    """EPIC's have a header, and are named by their parts. EGTEA's are `id, 3_11, name`."""
    table = read_table(file, ["id", *PARTS], headless=[("id", "pair", "name")])
    rows = sorted(table, key=lambda row: row.integer("id"))
    if [row.integer("id") for row in rows] != list(range(len(rows))):
        raise SpottingError(f"{file} must list each id from 0 to {len(rows) - 1} once")
    readers = [label_reader(head, heads[head]) for head in PARTS]
    pairs = [
        tuple(read(row) for read in readers) if table.header_line else _pair(row) for row in rows
    ]
    if len(set(pairs)) < len(pairs):
        raise SpottingError(f"{file} lists a pair of a verb and a noun twice")
    names = [row["name"] or " ".join(pair) for row, pair in zip(rows, pairs, strict=True)]
    return dict(zip(pairs, _distinct(names), strict=True))


def _pair(row: Row) -> tuple[str, ...]:
    numbers = row.text("pair").split("_")
    if len(numbers) != len(PARTS) or not all(n.isdecimal() and len(n) < 9 for n in numbers):
        raise row.error("pair", f"{row['pair']!r} is not a verb and a noun like 3_11")
    return tuple(str(int(number)) for number in numbers)


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """A name that comes again gets its number."""
    first = {name: number for number, name in reversed(list(enumerate(names)))}
    return tuple(name if first[name] == n else f"{name} {n}" for n, name in enumerate(names))
