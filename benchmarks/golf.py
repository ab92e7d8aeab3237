"""A whole run on real footage: GolfDB's swings, in E2E-Spot's layout."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks import ours
from benchmarks.bench import CACHES, Bench
from spotting.cli.main import run as run_command

EPOCH_FRAMES = 40_000


def job(root: Path | None, run: Path, *options: str) -> list[str]:
    size = ["train.epochs=12", f"train.epoch_frames={EPOCH_FRAMES}"]
    return ["dataset=e2e", f"dataset.root={root}", *size, *options, f"hydra.run.dir={run}"]


@cache
def cold_run(bench: Bench) -> tuple[float, Path]:
    """With nothing stored and nothing compiled."""
    run, caches = ours.scratch(bench), {name: str(ours.scratch(bench)) for name in CACHES}
    return ours.command("train", *job(bench.golf, run, "experiment=e2e_spot"), **caches), run


def validation_s(bench: Bench) -> float:
    last = ours.history(cold_run(bench)[1])[-1]
    return last["seconds"] - EPOCH_FRAMES / last["frames_per_second"]


def store_gap(bench: Bench) -> float:
    """Validation mAP@1 from the store, less that of the same weights from the videos."""
    run, output, split = cold_run(bench)[1], ours.scratch(bench), f"{bench.golf}/val.json"
    run_command("infer", [f"checkpoint={run}", f"input={split}", f"output={output}"])
    run_command("score", [f"truth={split}", f"predictions={output}", f"output={run}/video.json"])
    from_store, from_video = (
        json.loads((run / f"{name}.json").read_text()) for name in ("metrics", "video")
    )
    return from_store["val"]["mAP@1"] - from_video["mAP@1"]


MEASURES: dict[str, Callable[[Bench], float]] = {
    "golf_s": lambda bench: cold_run(bench)[0],
    "golf_validation_s": validation_s,
    "golf_store_gap": store_gap,
}
