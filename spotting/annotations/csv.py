"""A data set of tables: one for each split, or one for all, which a column or a lot splits."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from spotting.annotations.catalog import Catalog, occurring_labels
from spotting.annotations.classes import spellings
from spotting.annotations.drawing import TRAIN, draw_splits
from spotting.annotations.events import SPELL_ALIKE, EventTable, read_events
from spotting.annotations.faults import fault, skipping_faults
from spotting.annotations.fields import MEDIA_FOLDERS, Part, split_file
from spotting.errors import SpottingError, some
from spotting.settings import Count

log = logging.getLogger(__name__)

Shares = Mapping[Literal["val", "test"], Annotated[float, Meta(ge=0, lt=1)]]
SHARES: Shares = {"val": 0.15, "test": 0.15}
EVENTS = "events.csv"


def read_csv(
    root: Path,
    splits: Mapping[str, Sequence[Part]],
    *,
    events: str = EVENTS,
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
    if TRAIN in unfilled or TRAIN not in splits:
        if not (file := root / Path(events).expanduser()).exists():
            raise SpottingError(f"There is neither {events} nor train.csv in {root}")
        table = read_events(file, folders)
        found = {name: [_filled(part, table) for part in found[name]] for name in found}
        rest = _without(table, list(chain(*found.values())))
        found |= {name: [part] for name, part in split_table(rest, unfilled, shares, seed).items()}
    elif unfilled:
        log.warning(f"There is no {' or '.join(f'{name}.csv' for name in unfilled)} in {root}")
    if len(unfilled) < len(splits):
        _check_spellings(list(chain(*found.values())), root)
    return found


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


def _filled(part: Catalog, table: EventTable) -> Catalog:
    """A split's table may only name its videos, and leave their events to the table of all."""
    known = {key: e.events for e in table.catalog.entries for key in (e.name, e.path)}
    entries = (
        replace(entry, events=entry.events or known.get(entry.path, known.get(entry.name, ())))
        for entry in part.entries
    )
    return replace(part, entries=tuple(entries))


def _without(table: EventTable, others: Sequence[Catalog]) -> EventTable:
    taken = {key for other in others for entry in other.entries for key in (entry.name, entry.path)}
    rest = tuple(e for e in table.catalog.entries if not taken & {e.name, e.path})
    return table._replace(catalog=replace(table.catalog, entries=rest))


def _check_spellings(catalogs: Sequence[Catalog], root: Path) -> None:
    """Each table may agree with itself, and not with the next."""
    labels = occurring_labels(catalog for catalog in catalogs if not catalog.classes)
    for alike in spellings(sorted(labels)).values():
        if len(alike) > 1:
            fault(SpottingError(f"The tables in {root} have {some(alike)}. {SPELL_ALIKE}"))


def _is_absent(root: Path, name: str, parts: Sequence[Part]) -> bool:
    """Only the usual name may be: any other that leads nowhere is a slip."""
    usual = f"{name}.csv"
    return list(parts) == [Part(usual)] and not split_file(root, usual).exists()
