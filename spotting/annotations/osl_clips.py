"""OpenSportsLab's JSON for classification: a label for each clip under each head."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from spotting.annotations.classes import folded, speller, tidy
from spotting.annotations.faults import fault
from spotting.annotations.fields import relative_path, split_file
from spotting.annotations.records import record, records
from spotting.annotations.spans import ID, UNKNOWN, WHOLE, SpanCatalog, by_video
from spotting.errors import SpottingError
from spotting.files import read_json

SINGLE = folded("single_label")


class _Head(Struct):
    type: str = "single_label"
    labels: list[str | int] = field(default_factory=list)


class _Label(Struct):
    label: str | int | None = None


class _Input(Struct):
    path: str
    type: str = "video"


class _Sample(Struct):
    inputs: list[_Input]
    id: str | int = ""
    labels: dict[str, _Label] = field(default_factory=dict)


class _File(Struct):
    data: list[Any]
    labels: dict[str, _Head] = field(default_factory=dict)


def read_osl_clips(
    root: Path, split: str, *, videos: Sequence[str] = (".", "videos")
) -> SpanCatalog:
    file = split_file(root, split)
    return parse_osl_clips(read_json(file), file, [*(root / name for name in videos), file.parent])


def parse_osl_clips(data: Any, file: Path, folders: Sequence[Path]) -> SpanCatalog:
    """Each view of a sample is a clip of its own. Only `single_label` heads are read."""
    content = record(data, _File, file)
    samples = records(content.data, _Sample, f"{file}, sample")
    used = {head: _Head() for _, sample in samples for head in sample.labels}
    single = {
        name: h for name, h in (content.labels or used).items() if folded(h.type.strip()) == SINGLE
    }
    heads = {name: tuple(map(tidy, head.labels)) for name, head in single.items()}
    spellers = {head: speller(classes) for head, classes in heads.items()}
    main, events = next(iter(heads), SpanCatalog.head), []
    for number, sample in samples:
        given = ((head, sample.labels.get(head, _Label()).label) for head in heads)
        labels = {head: spellers[head](label) for head, label in given if label is not None}
        for head, label in labels.items():
            if heads[head] and label not in heads[head]:
                fault(SpottingError(f"{file}, sample {number}: {head!r} has no class {label!r}"))
        views = [
            relative_path(media.path)
            for media in sample.inputs
            if folded(media.type.strip()) == "video"
        ]
        if not views:
            fault(SpottingError(f"{file}, sample {number} has no input of type 'video'"))
        for view, path in enumerate(views):
            name = f"{sample.id}#{view}" if sample.id != "" and len(views) > 1 else str(sample.id)
            event = replace(WHOLE, label=labels.get(main, UNKNOWN), notes=labels | {ID: name})
            events.append((path, event))
    return SpanCatalog(heads.pop(main, ()), by_video(events, folders), main, heads)
