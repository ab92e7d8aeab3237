"""A table of segments, with a row of `video,start,end,label` for each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from spotting.annotations.catalog import Event
from spotting.annotations.classes import classes_beside
from spotting.annotations.events import OTHER_NAMES
from spotting.annotations.faults import skipping_faults
from spotting.annotations.fields import split_file
from spotting.annotations.lists import label_reader
from spotting.annotations.spans import ID, TEXT, UNKNOWN, SpanCatalog, by_video
from spotting.annotations.tables import Row, Table, read_table

NAMES = {
    "video": OTHER_NAMES["video"],
    "start": "begin start_time start_s start_seconds start_timestamp from",
    "end": "stop end_time stop_time end_s end_seconds stop_timestamp end_timestamp to",
    "label": f"{OTHER_NAMES['label']} action_class",
    ID: "uid narration_id",
    TEXT: "text",
}
ALIASES = {alias: name for name, aliases in NAMES.items() for alias in aliases.split()}
PARTS = ("verb", "noun")


def read_segments(
    root: Path,
    split: str,
    *,
    videos: Sequence[str] = ("videos", "."),
    heads: Sequence[str] = PARTS,
) -> SpanCatalog:
    """`heads` are columns of further labels, if the table has them."""
    file = split_file(root, split)
    return parse_segments(segment_table(file), [root / name for name in videos], heads)


def segment_table(file: Path) -> Table:
    return read_table(file, ["video", "start", "end"], aliases=ALIASES)


def parse_segments(table: Table, folders: Sequence[Path], heads: Sequence[str]) -> SpanCatalog:
    classes = classes_beside(table.file)
    named = {head: f"{head}_class" if f"{head}_class" in table.columns else head for head in heads}
    further = {head: column for head, column in named.items() if column in table.columns}
    readers = {head: (column, label_reader(column)) for head, column in further.items()}
    readers["label"] = "label", label_reader("label", classes)
    events = []
    for row in table:
        with skipping_faults():
            labels = {head: read(row) for head, (column, read) in readers.items() if row[column]}
            event = segment(row, row.seconds("start"), row.seconds("end"), labels)
            events.append((row.path("video"), replace(event, label=labels.get("label", UNKNOWN))))
    parts = parts_of((event for _, event in events), list(further))
    main = "action" if further.keys() >= set(PARTS) else "label"
    return SpanCatalog(classes, by_video(events, folders), main, dict.fromkeys(further, ()), parts)


def segment(row: Row, start: Fraction, end: Fraction, notes: Mapping[str, str]) -> Event:
    if end < start:
        raise row.error("end", "the segment ends before it starts")
    return Event(UNKNOWN, start, {**notes, ID: row[ID], TEXT: row[TEXT]}, end)


def parts_of(events: Iterable[Event], heads: Sequence[str]) -> dict[str, dict[str, str]]:
    """What each class means under those of `heads` that follow from it."""
    seen: dict[str, dict[str, set[str]]] = {}
    for event in events:
        if event.label:
            own = seen.setdefault(event.label, {head: set() for head in heads})
            for head in filter(event.notes.get, heads):
                own[head].add(event.notes[head])
    following = [head for head in heads if all(len(own[head]) <= 1 for own in seen.values())]
    return {
        label: {head: min(own[head], default=UNKNOWN) for head in following}
        for label, own in seen.items()
    }
