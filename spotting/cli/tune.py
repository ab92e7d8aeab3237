"""`spotting tune`"""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace
from omegaconf import DictConfig
from tabulate import tabulate
from tqdm import tqdm

from spotting.cli.dataset import Dataset
from spotting.cli.options import ORIGIN, plain
from spotting.cli.score import check_output
from spotting.errors import SpottingError
from spotting.export.predictions import read_scores
from spotting.files import read_yaml, write_json
from spotting.scoring.evaluation import ScoreSettings
from spotting.scoring.files import read_predictions
from spotting.scoring.pairing import Pair, pair_with_truth
from spotting.scoring.prediction import Decision
from spotting.scoring.suppression import Rule
from spotting.scoring.tuning import Trial, choices, try_suppression
from spotting.settings import Positive, Settings, convert


class Job(Settings, frozen=True):
    run: str
    root: str | None
    output: str | None
    rules: Annotated[tuple[Rule, ...], Meta(min_length=1)]
    windows: Annotated[tuple[Positive, ...], Meta(min_length=1)]


class _Trained(Struct):
    """What tuning needs of a run's config."""

    dataset: Dataset
    score: ScoreSettings
    events: Decision


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    check_output(job.output)
    run = Path(job.run)
    trained = _read_config(run / "config.yaml")
    dataset = replace(trained.dataset, root=job.root or trained.dataset.root)
    if not dataset.folder.is_dir():
        raise SpottingError(f"The run's data is not in {dataset.folder}: pass root=DIR")
    candidates = _validation(run / "val", dataset)
    # The run's own choice comes first, so that another has to beat it.
    own = trained.events.nms, trained.events.window
    tried = dict.fromkeys([own, *choices(job.rules, job.windows)])
    trials = [
        try_suppression(trained.score, candidates, *choice)
        for choice in tqdm(tried, "Tuning", leave=False, delay=1, disable=None)
    ]
    best = max(trials, key=lambda trial: trial.score)

    print(_table(trials))
    threshold = f" events.threshold={best.threshold:.4g}" if best.threshold else ""
    print(
        f"\nValidation mAP is {100 * best.score:.2f} with nms={best.nms} window={best.window}, "
        f"and {100 * trials[0].score:.2f} with the run's own.\n"
        f"For inference: events.nms={best.nms} events.window={best.window}{threshold}"
    )
    if job.output:
        report = {
            "suppression": {"nms": best.nms, "window": best.window},
            "threshold": best.threshold,
            "mAP": best.score,
            "metric": trained.score.metric,
            "trials": [{"nms": t.nms, "window": t.window, "mAP": t.score} for t in trials],
        }
        write_json(Path(job.output), report, indent=2)


def _read_config(file: Path) -> _Trained:
    if not file.is_file():
        raise SpottingError(f"run={file.parent} is not a run: it has no {file.name}")
    saved = read_yaml(file)
    if isinstance(saved, dict) and saved.get("kind", "spot") != "spot":
        raise SpottingError(f"run={file.parent} names clips, and so has no suppression to tune")
    return convert(saved, _Trained, file)


def _validation(folder: Path, dataset: Dataset) -> list[Pair]:
    """The test split is never opened."""
    file = folder / "candidates.json.gz"
    if not (dataset.splits.get("val") and file.is_file() and (found := read_predictions(file))):
        raise SpottingError(
            f"There are no validation predictions in {folder}: tuning needs a finished run "
            "that had a validation split"
        )
    classes, _ = read_scores(folder, found[0].name)
    truth = replace(dataset, classes=classes).read(["val"])["val"]
    if not truth.counts():
        raise SpottingError("The validation split holds no events to tune on")
    return pair_with_truth(found, truth, file)


def _table(trials: list[Trial]) -> str:
    rows: dict[int, dict[str, Any]] = {}
    for trial in sorted(trials, key=lambda trial: trial.window):
        rows.setdefault(trial.window, {"window": trial.window})[trial.nms] = 100 * trial.score
    return tabulate(list(rows.values()), "keys", floatfmt=".2f")
