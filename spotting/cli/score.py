"""`spotting score`"""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta
from omegaconf import DictConfig

from spotting.annotations import read_any
from spotting.cli.dataset import Dataset, shared_classes
from spotting.cli.options import ORIGIN, plain
from spotting.errors import SpottingError
from spotting.files import write_json
from spotting.scoring.files import pair_with_truth
from spotting.scoring.frames import average_precisions, mean
from spotting.scoring.suppression import Rule, suppress
from spotting.scoring.table import class_table
from spotting.settings import Count, Settings, convert

# The windows that the rules were published with. Soft suppression does nothing at 1.
WINDOWS = {"none": 0, "local": 1, "greedy": 1, "soft": 3}


class Job(Settings, frozen=True):
    truth: str
    predictions: str
    output: str | None
    head: str | None
    metric: Literal["frames"]
    tolerances: Annotated[tuple[Count, ...], Meta(min_length=1)]
    nms: Rule
    window: Count | None
    dataset: Dataset | None = None


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    if job.output and Path(job.output).resolve() in {
        Path(p).resolve() for p in (job.truth, job.predictions)
    }:
        raise SpottingError(f"output={job.output} would overwrite what is being scored")
    truth = read_any(Path(job.truth), head=job.head)
    truth = truth.with_classes((job.dataset and job.dataset.classes) or shared_classes([truth]))
    if not truth.counts():
        raise SpottingError(f"{job.truth} holds no events to score against")
    window = WINDOWS[job.nms] if job.window is None else job.window
    videos = [
        (events, suppress(found, job.nms, window))
        for events, found in pair_with_truth(Path(job.predictions), truth)
    ]
    per_class = {f"mAP@{n}": average_precisions(videos, truth.classes, n) for n in job.tolerances}
    print(class_table(per_class))
    if job.output:
        means = {name: mean(precisions) for name, precisions in per_class.items()}
        details = {"suppression": {"nms": job.nms, "window": window}, "per_class": per_class}
        write_json(Path(job.output), means | details, indent=2)
