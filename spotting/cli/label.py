"""`spotting infer`, with a model that names clips or anticipates actions."""

import dataclasses
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from tabulate import tabulate

from spotting.annotations import Catalog
from spotting.annotations.loose_spans import is_listing, read_listing
from spotting.annotations.vocabulary import IGNORE
from spotting.classifier import Classifier
from spotting.cli.inferring import MOST_ROWS, Job, listed
from spotting.cli.options import ORIGIN
from spotting.engine.team import ending_together, own_rank, world_size
from spotting.errors import SpottingError
from spotting.export.labels import FILES, SCORES, label_table, write_labels
from spotting.export.predictions import PREDICTIONS
from spotting.extraction import Extractor
from spotting.files import write_json
from spotting.inference.inputs import read_inputs, within
from spotting.inference.output import refuse_run
from spotting.loading.regions import Views
from spotting.sampling.selection import Selection
from spotting.scoring.labels import Labels, evaluate
from spotting.settings import convert
from spotting.sources.base import Source

log = logging.getLogger(__name__)

T = TypeVar("T")


def label(job: Job, model: Classifier) -> None:
    refuse_run(output := Path(job.output))
    if (output / PREDICTIONS).exists():
        raise SpottingError(f"output={output} holds spotted events: choose another")
    taken = [name for name in FILES if (output / name).exists()]
    if taken and not (job.extract or (output / SCORES).exists()):
        raise SpottingError(f"{output / taken[0]} would be overwritten: choose another output")
    given = {key: value for key, value in job.windows.items() if value is not None}
    views = convert(msgspec.to_builtins(model.card.windows) | given, Views, ORIGIN)
    model.card = msgspec.structs.replace(model.card, windows=views)
    selection = (_extract if job.extract else _name)(job, model, _catalog(job, model), output)
    if broken := {each.video: each.cause for each in selection.dropped if each.is_unreadable}:
        causes = "".join(f"\n  {video}: {cause}" for video, cause in broken.items())
        raise SpottingError(f"{len(broken)} videos could not be read:{causes}")


def _name(job: Job, model: Classifier, catalog: Catalog, output: Path) -> Selection:
    def name(selection: Selection, source: Source) -> Labels:
        scores = model.scores(selection.regions, source)
        return Labels(model.card.vocabulary, selection.regions, scores, selection.dropped)

    selection, labels = _past_faults(job, model, catalog, job.every, name)
    selection.report("input")
    write_labels(output, labels, model.card)
    (output / "metrics.json").unlink(missing_ok=True)
    header, *rows = label_table(labels, 1)
    print(tabulate(rows[:MOST_ROWS], header, disable_numparse=True))
    if (result := evaluate(labels)).metrics:
        counts = {"samples": len(rows), "unreadable": selection.unreadable}
        counts["dropped"] = len(selection.dropped) - selection.unreadable
        counts["unscored"] = sum(region.labels[0] == IGNORE for region in selection.regions)
        scores = {"test": result.metrics, "per_class": result.per_class}
        write_json(output / "metrics.json", counts | scores, indent=2)
        print(result.table())
    shown = f", of which the first {MOST_ROWS} are shown" if len(rows) > MOST_ROWS else ""
    log.info(f"{len(rows)} results{shown}. They are in {output}")
    return selection


def _extract(job: Job, model: Classifier, catalog: Catalog, output: Path) -> Selection:
    """Under `torchrun`, each rank takes its share of the videos."""
    assert job.extract
    if job.start is not None or job.end is not None:
        raise SpottingError("Features are extracted from whole videos, so leave out start and end")
    extractor = Extractor(model, job.extract, job.every)
    own = catalog.entries[own_rank() :: world_size()]
    bare = Catalog((), tuple(dataclasses.replace(entry, events=None) for entry in own))
    with ending_together():
        selection, count = _past_faults(
            job,
            model,
            bare,
            None,
            lambda found, source: extractor.extract(found.scenes, source, output),
        )
    log.info(f"Extracted {count} of {len(selection.scenes)} videos; the rest were in {output}")
    return selection


def _past_faults(
    job: Job,
    model: Classifier,
    catalog: Catalog,
    every: float | None,
    work: Callable[[Selection, Source], T],
) -> tuple[Selection, T]:
    """Sorting out broken videos takes a pass over all, so it waits until there is one."""
    features = Path(job.features).expanduser() if job.features else None
    with model.source(job.source) as source:
        try:
            selection = model.select(catalog, every=every, features=features)
            return selection, work(selection, source)
        except SpottingError:
            selection = model.select(catalog, every=every, features=features, on_error="replace")
            if not (selection.unreadable and selection.regions):
                raise
        return selection, work(selection, source)


def _catalog(job: Job, model: Classifier) -> Catalog:
    inputs, videos = listed(job.input), Path(job.videos) if job.videos else None
    if not any(is_listing(Path(each)) for each in inputs):
        return within(read_inputs(inputs), job.start, job.end)
    if len(inputs) > 1 or job.start is not None or job.end is not None:
        raise SpottingError("A file of clips or segments takes no other input, start or end")
    return read_listing(Path(inputs[0]), model.card.reading, videos, job.head)
