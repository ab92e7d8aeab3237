"""Clips or segments that come without a data set's config."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from spotting.annotations.catalog import Catalog
from spotting.annotations.kitchens import RULSTM_COLUMNS, parse_epic, parse_rulstm
from spotting.annotations.lists import parse_list
from spotting.annotations.loose import media_folders, parse_any
from spotting.annotations.osl_clips import parse_osl_clips
from spotting.annotations.segments import PARTS, parse_segments, segment_table
from spotting.annotations.tables import SPACES, read_table
from spotting.errors import SpottingError
from spotting.files import read_json

LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".json")


def is_listing(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(LIST_SUFFIXES) and not path.is_dir()


def read_listing(file: Path, videos: Path | None = None, head: str | None = None) -> Catalog:
    """A file in any of our formats that needs no options."""
    folders = media_folders(file, videos)
    if ".json" in file.name.lower()[-8:]:
        if _has_clips(data := read_json(file)):
            return parse_osl_clips(data, file, folders)
        return parse_any(data, file, videos=videos, head=head)
    segments = rulstm = None
    with suppress(SpottingError):
        segments = segment_table(file)
    if segments:
        is_epic = "participant_id" in segments.columns
        return (
            parse_epic(segments, folders) if is_epic else parse_segments(segments, folders, PARTS)
        )
    with suppress(SpottingError):
        rulstm = read_table(file, RULSTM_COLUMNS, headless=[RULSTM_COLUMNS])
    if rulstm and rulstm.delimiter != SPACES:
        return parse_rulstm(file, folders)
    return parse_list(file, folders)


def _has_clips(data: Any) -> bool:
    samples = data.get("data") if isinstance(data, dict) else None
    return isinstance(samples, list) and not any(
        isinstance(sample, dict) and "events" in sample for sample in samples
    )
