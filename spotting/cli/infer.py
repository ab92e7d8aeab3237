"""`spotting infer`"""

import dataclasses
import logging
from pathlib import Path
from typing import Annotated, Any

import msgspec
from omegaconf import DictConfig
from tabulate import tabulate

from spotting.annotations import Catalog, read_any
from spotting.checkpoint import Card
from spotting.cli.options import ORIGIN, plain
from spotting.ensemble import Ensemble
from spotting.errors import SpottingError
from spotting.export.predictions import event_columns, event_rows, write_predictions
from spotting.settings import Settings, convert
from spotting.sources.settings import DecodeSettings
from spotting.sources.videos import Videos
from spotting.spotter import load
from spotting.training.folder import RunFolder

log = logging.getLogger(__name__)

MOST_ROWS = 60


class Job(Settings, frozen=True):
    checkpoint: str | Annotated[list[str], msgspec.Meta(min_length=1)]
    input: str
    output: str
    videos: str | None
    head: str | None
    device: str
    trust: bool
    source: DecodeSettings
    windows: dict[str, Any]
    events: dict[str, Any]


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    output = Path(job.output)
    if RunFolder(output).last.exists():
        raise SpottingError(f"output={output} is a run, whose test predictions would be lost")
    listed = read_any(
        Path(job.input), videos=Path(job.videos) if job.videos else None, head=job.head
    )
    catalog = Catalog((), tuple(dataclasses.replace(e, events=None) for e in listed.entries))
    paths = [job.checkpoint] if isinstance(job.checkpoint, str) else job.checkpoint
    if len(set(paths)) < len(paths):
        raise SpottingError(f"checkpoint={paths} lists one twice")
    members = {path: load(path, device=job.device, trust=job.trust) for path in paths}
    for member in members.values():
        member.card = _overridden(member.card, job)
    ensemble, spotter = Ensemble(members, catalog), members[paths[0]]
    output.mkdir(parents=True, exist_ok=True)
    with Videos(spotter.device, job.source) as source:
        predictions = ensemble.predict(source)
    write_predictions(output, predictions)

    rows = list(event_rows(predictions))
    if rows:
        print(tabulate(rows[:MOST_ROWS], event_columns(predictions), disable_numparse=True))
    shown = f", of which the first {MOST_ROWS} are shown" if len(rows) > MOST_ROWS else ""
    threshold = spotter.card.decision.threshold or 0
    log.info(
        f"{len(rows)} events score {threshold:.2f} or more{shown}. The results are in {output}"
    )


def _overridden(card: Card, job: Job) -> Card:
    """Options that are null stay as the checkpoint has them."""
    fields = msgspec.to_builtins(card)
    for name, given in (("windows", job.windows), ("decision", job.events)):
        fields[name] |= {key: value for key, value in given.items() if value is not None}
    return convert(fields, Card, ORIGIN)
