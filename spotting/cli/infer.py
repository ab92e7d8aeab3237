"""`spotting infer`"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from omegaconf import DictConfig
from tabulate import tabulate

from spotting.annotations import Catalog
from spotting.checkpoint import Card, Checkpoint, ClipCard, read_any_checkpoint
from spotting.classifier import Classifier
from spotting.cli.inferring import MOST_ROWS, Job, listed
from spotting.cli.label import label
from spotting.cli.options import ORIGIN, plain
from spotting.devices import spread
from spotting.ensemble import Ensemble
from spotting.errors import SpottingError
from spotting.export.predictions import event_columns, event_rows
from spotting.inference.batch import Batch, Extras
from spotting.inference.following import spot_stream
from spotting.inference.inputs import read_inputs, within
from spotting.settings import convert
from spotting.spotter import Spotter, load
from spotting.video.stream import is_pipe

log = logging.getLogger(__name__)


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    inputs, (first, *others) = listed(job.input), listed(job.checkpoint)
    content = read_any_checkpoint(Path(first).expanduser())
    job.refuse_others(spots=not isinstance(content.card, ClipCard))
    if isinstance(content.card, ClipCard):
        if others:
            raise SpottingError("Only models that spot events make an ensemble")
        return label(job, Classifier.of(content, first, spread(job.device), job.trust))
    if job.follow or any(is_pipe(Path(each)) for each in inputs):
        return _follow(job, content)
    catalog = read_inputs(inputs, videos=Path(job.videos) if job.videos else None, head=job.head)
    return _spot(job, within(catalog, job.start, job.end), _ensemble(job, content))


def _spot(job: Job, catalog: Catalog, ensemble: Ensemble) -> None:
    extras = Extras(job.subtitles, job.clip_seconds if job.clips else None)
    batch = Batch(ensemble, Path(job.output), extras)
    if predictions := batch.run(catalog, job.source):
        if rows := list(event_rows(predictions)):
            print(tabulate(rows[:MOST_ROWS], event_columns(predictions), disable_numparse=True))
        shown = f", of which the first {MOST_ROWS} are shown" if len(rows) > MOST_ROWS else ""
        _sum_up(job, ensemble, len(rows), shown)
    batch.check()


def _follow(job: Job, first: Checkpoint[Card]) -> None:
    (path, *more), (_, *others) = listed(job.input), listed(job.checkpoint)
    if more or others or job.clips or job.start is not None or job.end is not None:
        raise SpottingError(
            "A stream takes one input and one checkpoint, and no start, end or clips"
        )
    ensemble = _ensemble(job, first)
    options: dict[str, Any] = {"patience": job.patience, "subtitles": job.subtitles}
    count = spot_stream(ensemble.lead, Path(path), Path(job.output), _print_row, **options)
    _sum_up(job, ensemble, count)


def _print_row(row: Sequence[str]) -> None:
    """Without the video's name, and in columns whose widths do not wait for later rows."""
    print("{:<12} {:>10} {:>8}  {:<20} {:<5}".format(*row[1:6]), *row[6:], flush=True)


def _sum_up(job: Job, ensemble: Ensemble, count: int, shown: str = "") -> None:
    least = ensemble.lead.card.decision.threshold or 0
    log.info(f"{count} events score {least:.2f} or more{shown}. The results are in {job.output}")


def _ensemble(job: Job, first: Checkpoint[Card]) -> Ensemble:
    paths = listed(job.checkpoint)
    if len(set(paths)) < len(paths):
        raise SpottingError(f"checkpoint={paths} lists one twice")
    members = {paths[0]: Spotter.of(first, paths[0], job.device, job.trust)}
    members |= {path: load(path, device=job.device, trust=job.trust) for path in paths[1:]}
    for member in members.values():
        member.card = _overridden(member.card, job)
    return Ensemble(members)


def _overridden(card: Card, job: Job) -> Card:
    """Options that are null stay as the checkpoint has them."""
    fields = msgspec.to_builtins(card)
    for name, given in (("windows", job.windows), ("decision", job.events)):
        fields[name] |= {key: value for key, value in given.items() if value is not None}
    return convert(fields, Card, ORIGIN)
