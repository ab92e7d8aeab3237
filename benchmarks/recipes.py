"""Train each recipe on golf with several seeds, tune its suppression on validation, and test it."""

import argparse
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import golf, ours
from spotting.cli.main import run as run_command
from spotting.files import write_json

RECIPES = {
    "best": ["experiment=best"],
    "e2e_spot": ["experiment=e2e_spot"],
    "t_deed": ["experiment=t_deed"],
    "e2e_spot_plain": ["experiment=e2e_spot", "train.fused=false", "source.store=false"],
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.recipes", description=__doc__)
    parser.add_argument("--golf", type=Path, required=True, help="the swings, in E2E-Spot's layout")
    parser.add_argument("--work", type=Path, required=True, help="keeps the runs that are finished")
    parser.add_argument("--output", type=Path, help="a JSON file; without it, train only")
    parser.add_argument("--jobs", type=int, default=4, help="runs at a time")
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0")
    given = parser.parse_args()
    seeds = range(given.seeds)

    runs = {(name, seed): given.work / f"{name}-{seed}" for seed in seeds for name in RECIPES}
    commands = [
        ours.words("train", *golf.job(given.golf, run, *RECIPES[name], f"seed={seed}"))
        for (name, seed), run in runs.items()
        if not (run / "metrics.json").exists()
    ]
    with ThreadPoolExecutor(given.jobs) as pool:
        for process in list(pool.map(subprocess.run, commands)):
            process.check_returncode()
    if given.output:
        results = {n: [figures(runs[n, seed], given.golf) for seed in seeds] for n in RECIPES}
        write_json(given.output, results, indent=2)


def figures(run: Path, root: Path) -> dict[str, object]:
    run_command("tune", [f"run={run}", f"root={root}", f"output={run}/tuned.json"])
    choice = json.loads((run / "tuned.json").read_text())["suppression"]
    given = [f"truth={root}/test.json", f"predictions={run}/candidates.json.gz"]
    given += [f"{key}={value}" for key, value in choice.items()]
    run_command("score", [*given, f"output={run}/test.json"])
    own = json.loads((run / "metrics.json").read_text())["test"]
    tuned = json.loads((run / "test.json").read_text())
    return {
        "mAP@0": round(own["mAP@0"], 4),
        "mAP@1": round(own["mAP@1"], 4),
        "tuned mAP@1": round(tuned["mAP@1"], 4),
        "tuned mAP@2": round(tuned["mAP@2"], 4),
        "tuned": choice,
    }


if __name__ == "__main__":
    main()
