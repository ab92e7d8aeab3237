"""Clips or segments that come without a data set's config."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from spotting.annotations.bundles import Form, read_bundle
from spotting.annotations.catalog import Catalog
from spotting.annotations.events import event_table, parse_events
from spotting.annotations.fields import MEDIA_FOLDERS
from spotting.annotations.kitchens import RULSTM_COLUMNS, parse_epic, parse_rulstm
from spotting.annotations.lists import Unit, parse_list
from spotting.annotations.loose import media_folders, parse_any
from spotting.annotations.osl_clips import parse_osl_clips
from spotting.annotations.segments import PARTS, parse_segments, segment_table
from spotting.annotations.tables import SPACES, read_table
from spotting.errors import SpottingError
from spotting.files import read_json
from spotting.settings import Rate

LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".bundle")


class Reading(Struct, frozen=True):
    """What a file does not say of itself, as the reader of a model's training data had it."""

    unit: Unit = "seconds"
    rate: Rate | None = None
    videos: tuple[str, ...] = MEDIA_FOLDERS
    labels: str = "groundTruth"
    form: Form = "frames"


def is_listing(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(LIST_SUFFIXES) and not path.is_dir()


def read_listing(
    file: Path, reading: Reading, videos: Path | None = None, head: str | None = None
) -> Catalog:
    """A file in any of our formats."""
    folders = media_folders(file, videos)
    if file.suffix.lower() == ".bundle":
        return _bundle(file.absolute(), reading, videos)
    if ".json" in file.name.lower()[-8:]:
        if _has_clips(data := read_json(file)):
            return parse_osl_clips(data, file, folders)
        return parse_any(data, file, videos=videos, head=head)
    segments = events = rulstm = None
    with suppress(SpottingError):
        segments = segment_table(file)
    if segments:
        is_epic = "participant_id" in segments.columns
        return (
            parse_epic(segments, folders) if is_epic else parse_segments(segments, folders, PARTS)
        )
    with suppress(SpottingError):
        events = event_table(file)
    if events:
        return parse_events(events, folders).catalog
    # Without labels, RULSTM's rows are as wide as a list's.
    layouts = [RULSTM_COLUMNS, RULSTM_COLUMNS[:4]][: 1 + file.with_name("actions.csv").exists()]
    with suppress(SpottingError):
        rulstm = read_table(file, layouts[-1], headless=layouts)
    if rulstm and rulstm.delimiter != SPACES:
        return parse_rulstm(file, folders)
    return parse_list(file, folders, reading.unit)


def _bundle(file: Path, reading: Reading, videos: Path | None) -> Catalog:
    if not reading.rate:
        raise SpottingError(f"Only a model that was trained on bundles knows the rate of {file}")
    root = file.parent if file.with_name("mapping.txt").exists() else file.parent.parent
    folders = [str(videos.absolute())] if videos else reading.videos
    return read_bundle(
        root, str(file), rate=reading.rate, videos=folders, labels=reading.labels, form=reading.form
    )


def _has_clips(data: Any) -> bool:
    samples = data.get("data") if isinstance(data, dict) else None
    return isinstance(samples, list) and not any(
        isinstance(sample, dict) and "events" in sample for sample in samples
    )
