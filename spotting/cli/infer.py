"""`spotting infer`"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from omegaconf import DictConfig
from tabulate import tabulate

from spotting.annotations import Catalog
from spotting.checkpoint import Card
from spotting.cli.options import ORIGIN, plain
from spotting.ensemble import Ensemble
from spotting.errors import SpottingError
from spotting.export.predictions import event_columns, event_rows
from spotting.inference.batch import Batch, Extras
from spotting.inference.following import spot_stream
from spotting.inference.inputs import read_inputs, within
from spotting.settings import Amount, Settings, convert
from spotting.sources.settings import DecodeSettings
from spotting.spotter import load
from spotting.video.stream import is_pipe

log = logging.getLogger(__name__)

MOST_ROWS = 60

Paths = str | Annotated[list[str], Meta(min_length=1)]


class Job(Settings, frozen=True):
    checkpoint: Paths
    input: Paths
    output: str
    videos: str | None
    head: str | None
    start: str | float | None
    end: str | float | None
    subtitles: bool
    clips: bool
    clip_seconds: Annotated[float, Meta(ge=0.01, le=3600)]
    follow: bool
    patience: Amount
    device: str
    trust: bool
    source: DecodeSettings
    windows: dict[str, Any]
    events: dict[str, Any]


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    inputs = _listed(job.input)
    if job.follow or any(is_pipe(Path(each)) for each in inputs):
        return _follow(job)
    catalog = read_inputs(inputs, videos=Path(job.videos) if job.videos else None, head=job.head)
    return _spot(job, within(catalog, job.start, job.end), _ensemble(job))


def _spot(job: Job, catalog: Catalog, ensemble: Ensemble) -> None:
    extras = Extras(job.subtitles, job.clip_seconds if job.clips else None)
    batch = Batch(ensemble, Path(job.output), extras)
    if predictions := batch.run(catalog, job.source):
        if rows := list(event_rows(predictions)):
            print(tabulate(rows[:MOST_ROWS], event_columns(predictions), disable_numparse=True))
        shown = f", of which the first {MOST_ROWS} are shown" if len(rows) > MOST_ROWS else ""
        _sum_up(job, ensemble, len(rows), shown)
    batch.check()


def _follow(job: Job) -> None:
    (path, *more), (_, *others) = _listed(job.input), _listed(job.checkpoint)
    if more or others or job.clips or job.start is not None or job.end is not None:
        raise SpottingError(
            "A stream takes one input and one checkpoint, and no start, end or clips"
        )
    ensemble = _ensemble(job)
    options: dict[str, Any] = {"patience": job.patience, "subtitles": job.subtitles}
    count = spot_stream(ensemble.lead, Path(path), Path(job.output), _print_row, **options)
    _sum_up(job, ensemble, count)


def _print_row(row: Sequence[str]) -> None:
    """Without the video's name, and in columns whose widths do not wait for later rows."""
    print("{:<12} {:>10} {:>8}  {:<20} {:<5}".format(*row[1:6]), *row[6:], flush=True)


def _sum_up(job: Job, ensemble: Ensemble, count: int, shown: str = "") -> None:
    least = ensemble.lead.card.decision.threshold or 0
    log.info(f"{count} events score {least:.2f} or more{shown}. The results are in {job.output}")


def _ensemble(job: Job) -> Ensemble:
    paths = _listed(job.checkpoint)
    if len(set(paths)) < len(paths):
        raise SpottingError(f"checkpoint={paths} lists one twice")
    members = {path: load(path, device=job.device, trust=job.trust) for path in paths}
    for member in members.values():
        member.card = _overridden(member.card, job)
    return Ensemble(members)


def _overridden(card: Card, job: Job) -> Card:
    """Options that are null stay as the checkpoint has them."""
    fields = msgspec.to_builtins(card)
    for name, given in (("windows", job.windows), ("decision", job.events)):
        fields[name] |= {key: value for key, value in given.items() if value is not None}
    return convert(fields, Card, ORIGIN)


def _listed(paths: Paths) -> list[str]:
    return [paths] if isinstance(paths, str) else paths
