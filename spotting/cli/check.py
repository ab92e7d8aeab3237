"""`spotting check`"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta
from omegaconf import DictConfig

from spotting.annotations import Catalog
from spotting.annotations.faults import listing_faults
from spotting.checking.classes import count_table
from spotting.checking.inspection import Inspection
from spotting.checking.problems import Problem, listing, tally
from spotting.cli.dataset import Dataset
from spotting.cli.options import ORIGIN, plain
from spotting.errors import SpottingError
from spotting.files import atomic, write_csv
from spotting.sampling.tracks import Track, as_trained
from spotting.settings import Count, Settings, convert

log = logging.getLogger(__name__)

MOST_SHOWN = 20  # problems of one kind; the file has them all
PROBLEMS = "problems.txt"
SHEETS = ("events.png", "batch.png")


class Job(Settings, frozen=True, forbid_unknown_fields=False):
    """Training's other options are let through, so that one command line serves both."""

    dataset: Dataset
    augment: dict[str, Any]
    seed: Count
    output: str
    samples: Annotated[int, Meta(ge=0, le=100)]
    every_frame: bool


def execute(config: DictConfig) -> None:
    if config.kind != "spot" or "side" in config.dataset:
        raise SpottingError("`check` is for data sets of events, not of clips or segments")
    job = convert(plain(config), Job, ORIGIN)
    dataset, output = job.dataset, Path(job.output)
    _check_output(output)
    inspection = _read(dataset)
    videos = inspection.check_videos(dataset.folder / "videos", every_frame=job.every_frame)
    tracks = inspection.check_events(videos, dataset.sampling, dataset.framing)
    problems = inspection.problems
    try:
        _draw(job, tracks)
    except SpottingError as error:
        problems.append(Problem("the sheets cannot be drawn", str(error)))

    table = count_table(inspection.splits, inspection.classes)
    with atomic(output / PROBLEMS) as file:
        file.write(f"{table}\n\n{listing(problems)}\n".encode(errors="backslashreplace"))
    homes = [(e.name, name) for name, catalog in inspection.splits.items() for e in catalog.entries]
    write_csv(output / "splits.csv", [("video", "split"), *homes])
    print(*filter(None, [table, listing(problems, MOST_SHOWN)]), sep="\n\n", end="\n\n", flush=True)
    verdict = f"{tally(problems)}. The full list and the pictures are in {output}"
    if any(problem.is_error for problem in problems):
        raise SpottingError(f"The data set has {verdict}")
    log.info(verdict)


def _check_output(output: Path) -> None:
    """A check may take the place of an earlier one, and of nothing else."""
    taken = [name for name in (PROBLEMS, *SHEETS, "splits.csv") if (output / name).exists()]
    if taken and not (taken[0] == PROBLEMS and b"\n(videos) " in (output / PROBLEMS).read_bytes()):
        raise SpottingError(f"output={output} holds a {taken[0]} that would be overwritten")


def _read(dataset: Dataset) -> Inspection:
    with listing_faults() as faults:
        parts = dataset.parts(dataset.splits)
        classes = dataset.classes_of(parts)
        splits = {
            name: Catalog.of(name, (), (entry for file in files for entry in file.entries))
            for name, files in parts.items()
            if files
        }
    inspection = Inspection(splits, classes, [Problem("label files", text) for text in faults])
    listed = {name for files in parts.values() for file in files for name in file.classes}
    wanted = [name for name in ("train", "val", "test") if dataset.splits.get(name)]
    inspection.check_labels(listed, wanted if splits else ())
    return inspection


def _draw(job: Job, tracks: Mapping[str, list[Track]]) -> None:
    events, batch = files = [Path(job.output, name) for name in SHEETS]
    for file in files:
        file.unlink(missing_ok=True)  # an old sheet must not pass for this data set's
    if not job.samples:
        return
    # Imported this late, so that a check without pictures does not wait for torch.
    from spotting.augment.looks import Augment
    from spotting.checking.batch import batch_strips
    from spotting.checking.sheets import draw_sheet, event_strips

    everything = [track for split in tracks.values() for track in split]
    if strips := event_strips(everything, job.samples, job.seed):
        draw_sheet(events, strips)
    train = [track for track in tracks.get("train", ()) if track.entry.events is not None]
    if any(len(track.event_steps()[0]) for track in train):
        _, framing = as_trained(train, job.dataset.sampling, job.dataset.framing)
        augment, canvas = convert(job.augment, Augment, ORIGIN), framing.canvas(train[0].size)
        draw_sheet(batch, batch_strips(train, canvas, augment, job.samples, job.seed))
