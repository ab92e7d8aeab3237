"""`spotting score`"""

import gc
import logging
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta
from omegaconf import DictConfig

from spotting.annotations import Catalog
from spotting.annotations.truth import read_truth
from spotting.cli.dataset import Dataset, shared_classes
from spotting.cli.options import ORIGIN, plain
from spotting.errors import SpottingError
from spotting.files import read_json, write_json
from spotting.scoring.evaluation import ScoreSettings
from spotting.scoring.figures import Figures, bootstrap, interval, measure
from spotting.scoring.files import read_predictions
from spotting.scoring.pairing import Pair, pair_with_truth
from spotting.scoring.suppression import WINDOWS, Rule
from spotting.scoring.table import class_table
from spotting.settings import Count, convert

log = logging.getLogger(__name__)

FEW_VIDEOS = 10


class TruthSettings(ScoreSettings, frozen=True, kw_only=True):
    """How the labels that predictions are held against are read."""

    head: str | None
    split: str | None
    dataset: Dataset | None = None

    def read(self, file: str) -> Catalog:
        reader, splits = (self.dataset.reader, self.dataset.splits) if self.dataset else ({}, {})
        truth = read_truth(
            Path(file),
            head=self.head or reader.get("head"),
            edition=reader.get("edition"),
            split=self.split,
            reader=reader,
            unset=[name for name, files in splits.items() if not files],
        )
        classes = (self.dataset and self.dataset.chosen_classes([truth])) or truth.classes
        if not classes and self.metric != "frames":
            raise SpottingError(
                f"metric={self.metric} also averages classes without events, and {file} has no "
                "list of classes: put a class.txt beside it, choose a dataset=NAME that has one, "
                "or pass dataset=csv 'dataset.classes=[A,B]'"
            )
        truth = truth.with_classes(classes or shared_classes([truth]))
        if not truth.counts():
            raise SpottingError(f"{file} holds no events to score against")
        return truth


class Job(TruthSettings, frozen=True):
    truth: str
    predictions: str
    output: str | None
    team: bool
    nms: Rule
    window: Count | None
    bootstrap: Count
    confidence: Annotated[float, Meta(gt=0, lt=1)]
    seed: Count
    baseline: str | None


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    if job.team and job.metric == "frames":
        raise SpottingError("team=true goes with a metric in seconds, such as metric=at1")
    check_output(job.output)
    gc.disable()  # reading makes many objects and no cycles: searching for them is wasted
    try:
        _score(job)
    finally:
        gc.enable()


def _score(job: Job) -> None:
    truth = job.read(job.truth)
    window = WINDOWS[job.nms] if job.window is None else job.window
    files = [job.predictions, *filter(None, [job.baseline])]
    paired = [_pairs(Path(file), truth, job, window) for file in files]
    figures, *baseline = (measure(job, pairs, team=job.team) for pairs in paired)
    print(class_table(figures.per_class, figures.means))

    report: dict[str, Any] = {**figures.means, "metric": job.metric}
    report["suppression"] = {"nms": job.nms, "window": window}
    if job.metric != "frames":
        report["grid"] = job.grid
    if baseline:
        report["gain"] = {k: figures.means[k] - baseline[0].means[k] for k in figures.resampled}
    if job.bootstrap:
        # A half that does not exist has neither events nor predictions, and is no sample.
        used = {e.name for pairs in paired for e, found in pairs if e.events or len(found.labels)}
        report |= _intervals(job, sorted(used), figures, *baseline)
    if baseline or job.bootstrap:
        print("", *(_summary(key, report) for key in figures.resampled), sep="\n")
    if job.output:
        write_json(Path(job.output), report | {"per_class": figures.per_class}, indent=2)


def check_output(output: str | None) -> None:
    """A report may take the place of an earlier one, and of nothing else."""
    if not (output and (path := Path(output)).exists() and path.stat().st_size):
        return
    try:
        content = read_json(path)
    except SpottingError:
        content = None
    if not (isinstance(content, dict) and {"metric", "suppression"} <= content.keys()):
        raise SpottingError(f"output={output} would overwrite something other than earlier scores")


def _pairs(file: Path, truth: Catalog, job: Job, window: int) -> list[Pair]:
    return [
        Pair(entry, listing.suppressed(job.nms, window, job.grid))
        for entry, listing in pair_with_truth(read_predictions(file), truth, file)
    ]


def _intervals(
    job: Job, videos: list[str], figures: Figures, baseline: Figures | None = None
) -> dict[str, Any]:
    if len(videos) < FEW_VIDEOS:
        log.warning(f"With only {len(videos)} videos to draw from, the intervals are too narrow")
    drawn = bootstrap(figures, videos, job.bootstrap, job.seed)
    report: dict[str, Any] = {
        "bootstrap": {"samples": job.bootstrap, "confidence": job.confidence, "seed": job.seed},
        "intervals": {key: interval(values, job.confidence) for key, values in drawn.items()},
    }
    if baseline:
        others = bootstrap(baseline, videos, job.bootstrap, job.seed)
        report["gain_intervals"] = {
            key: interval(drawn[key] - others[key], job.confidence) for key in drawn
        }
    return report


def _summary(key: str, report: dict[str, Any]) -> str:
    def bounds(kind: str) -> str:
        if kind not in report:
            return ""
        low, high = report[kind][key]
        return f" ({100 * low:.2f} to {100 * high:.2f})"

    line = f"{key}: {100 * report[key]:.2f}{bounds('intervals')}"
    if "gain" in report:
        line += f", {100 * report['gain'][key]:+.2f}{bounds('gain_intervals')} on the baseline"
    return line
