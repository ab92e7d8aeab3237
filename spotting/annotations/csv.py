"""A data set of tables: one for each split, or one for all, which a column or a lot splits."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from spotting.annotations.catalog import Catalog
from spotting.annotations.drawing import TRAIN, draw_splits
from spotting.annotations.events import EventTable, read_events
from spotting.annotations.faults import skipping_faults
from spotting.annotations.fields import MEDIA_FOLDERS, Part, split_file
from spotting.errors import SpottingError
from spotting.settings import Count

log = logging.getLogger(__name__)

Shares = Mapping[Literal["val", "test"], Annotated[float, Meta(ge=0, lt=1)]]
SHARES: Shares = {"val": 0.15, "test": 0.15}


def read_csv(
    root: Path,
    splits: Mapping[str, Sequence[Part]],
    *,
    events: str = "events.csv",
    videos: Sequence[str] = MEDIA_FOLDERS,
    shares: Shares = SHARES,
    seed: Count = 0,
) -> dict[str, list[Catalog]]:
    """Every split at once. Without a table for training, `events` fills those that have none."""
    folders = [root / name for name in videos]
    unfilled = [name for name, parts in splits.items() if _is_absent(root, name, parts)]
    found: dict[str, list[Catalog]] = {name: [] for name in splits}
    for name in splits:
        for part in () if name in unfilled else splits[name]:
            with skipping_faults():
                own = [root / part.videos] if part.videos else folders
                found[name].append(read_events(split_file(root, part.file), own).catalog)
    file = root / Path(events).expanduser()
    if TRAIN in splits and TRAIN not in unfilled:
        if unfilled:
            log.warning(f"There is no {' or '.join(f'{name}.csv' for name in unfilled)} in {root}")
        return found
    if not file.exists():
        raise SpottingError(f"There is neither {events} nor train.csv in {root}")
    taken = {entry.path for parts in found.values() for part in parts for entry in part.entries}
    catalog, given = read_events(file, folders)
    rest = replace(catalog, entries=tuple(e for e in catalog.entries if e.path not in taken))
    drawn = split_table(EventTable(rest, given), unfilled, shares, seed)
    return found | {name: [part] for name, part in drawn.items()}


def split_table(
    table: EventTable, names: Sequence[str], shares: Shares = SHARES, seed: int = 0
) -> dict[str, Catalog]:
    """The splits of these names, as the table's column gives them, or else by lot."""
    catalog, homes = table
    if not homes:
        held_out: dict[str, float] = {name: shares[name] for name in shares if name in names}
        if sum(held_out.values()) >= 1:
            raise SpottingError(f"dataset.reader.shares leaves nothing to train on: {held_out}")
        homes = draw_splits(catalog.entries, dict(sorted(held_out.items(), reverse=True)), seed)
        log.info(f"No splits are given, so the videos are split by lot, with seed {seed}")
    elif unused := [entry for entry in catalog.entries if homes[entry.name] not in names]:
        log.info(f"Leaving out {len(unused)} videos of splits that are not taken from the table")
    return {
        name: replace(catalog, entries=tuple(e for e in catalog.entries if homes[e.name] == name))
        for name in names
    }


def _is_absent(root: Path, name: str, parts: Sequence[Part]) -> bool:
    """Only the usual name may be: any other that leads nowhere is a slip."""
    usual = f"{name}.csv"
    return list(parts) == [Part(usual)] and not split_file(root, usual).exists()
