"""How the jobs of a sweep ended, and the table that sums them up."""

import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig
from tabulate import tabulate

from spotting.files import read_json, write_csv, write_json

STATUS = "status.json"


def write_status(folder: Path, state: str, overrides: list[str], error: str | None = None) -> None:
    """`state` is running, finished, interrupted or failed. A killed job stays at running."""
    write_json(folder / STATUS, {"state": state, "error": error, "overrides": overrides}, indent=2)


def state_of(folder: Path) -> str | None:
    return read_json(file)["state"] if (file := folder / STATUS).exists() else None


def validation_score(job: Path) -> float | None:
    return next((score for name, score in _scores(job).items() if name.startswith("val ")), None)


class Summary(Callback):
    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        folder = Path(config.hydra.sweep.dir)
        jobs = {file.parent: read_json(file) for file in sorted(folder.rglob(STATUS))}
        header, rows = _table(jobs)
        print(tabulate(rows, header, disable_numparse=True))
        write_csv(folder / "sweep.csv", [header, *rows])
        if failed := {job: status for job, status in jobs.items() if status["state"] != "finished"}:
            causes = (f"\n  {job}: {s['error'] or s['state']}" for job, s in failed.items())
            sys.exit(f"Error: {len(failed)} of {len(jobs)} jobs failed{''.join(causes)}")


def _table(jobs: dict[Path, dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """A row for each setting of what varies, with the mean and deviation over its seeds."""
    given = {
        job: dict(o.lstrip("+").partition("=")[::2] for o in s["overrides"])
        for job, s in jobs.items()
    }
    keys = dict.fromkeys(key for options in given.values() for key in options if key != "seed")
    varied = [key for key in keys if len({options.get(key) for options in given.values()}) > 1]
    groups: dict[tuple[str, ...], list[dict[str, float] | None]] = defaultdict(list)
    for job, status in jobs.items():
        scores = _scores(job) if status["state"] == "finished" else None
        groups[tuple(given[job].get(key, "") for key in varied)].append(scores)
    names = dict.fromkeys(name for group in groups.values() for s in group for name in s or ())

    def rank(setting: tuple[str, ...]) -> float:
        own = [next((s[n] for n in s if n.startswith("val ")), 0) for s in groups[setting] if s]
        return -statistics.mean(own or [-1])

    rows = []
    for setting in sorted(groups, key=rank):
        done = [scores for scores in groups[setting] if scores is not None]
        counts = str(len(done)), str(len(groups[setting]) - len(done))
        rows.append([*setting, *counts, *(_spread([s[n] for s in done if n in s]) for n in names)])
    return [*varied, "finished", "failed", *names], rows


def _scores(job: Path) -> dict[str, float]:
    metrics = read_json(job / "metrics.json")
    monitor = metrics.get("monitor", "mAP")
    scores = {f"val {monitor}": metrics["val"][monitor]} if monitor in metrics["val"] else {}
    return scores | {f"test {name}": value for name, value in metrics.get("test", {}).items()}


def _spread(values: list[float]) -> str:
    if len(values) < 2:
        return f"{values[0]:.3f}" if values else ""
    return f"{statistics.mean(values):.3f} ± {statistics.stdev(values):.3f}"
