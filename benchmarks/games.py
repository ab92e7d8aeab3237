"""Scoring SoccerNet's 100 test games, beside the official scorer. Each is a whole process.

The events are random, and as many as the real labels and NetVLAD's predictions.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from benchmarks.bench import SPOTTING, Bench, seconds
from spotting.annotations.soccernet import official_games
from spotting.cli.main import CONF
from spotting.files import read_yaml

LABELS, PREDICTIONS = 226, 277  # in a game
OFFICIAL = """import sys
from SoccerNet.Evaluation.ActionSpotting import evaluate
evaluate(*sys.argv[1:3], split="test", metric=sys.argv[3])"""


@cache
def zips(bench: Bench) -> tuple[Path, Path]:
    classes = read_yaml(CONF / "dataset/soccernet.yaml")["classes"]
    random = np.random.default_rng(0)

    def event() -> dict[str, str]:
        half, at = random.integers(1, 3), random.integers(45 * 60 * 25) * 40
        time = f"{half} - {at // 60_000:02}:{at // 1000 % 60:02}"
        label = random.choice(classes)
        return {"gameTime": time, "label": label, "position": str(at), "half": str(half)}

    paths = bench.scratch / "labels.zip", bench.scratch / "results.zip"
    with (
        ZipFile(paths[0], "w", ZIP_DEFLATED) as truth,
        ZipFile(paths[1], "w", ZIP_DEFLATED) as found,
    ):
        for game in official_games("v2", "test"):
            shown = random.choice(["visible", "not shown"], LABELS, p=[0.8, 0.2])
            labels = [event() | {"team": "home", "visibility": each} for each in shown]
            results = [event() | {"confidence": str(each)} for each in random.random(PREDICTIONS)]
            truth.writestr(f"{game}/Labels-v2.json", json.dumps({"annotations": labels}))
            found.writestr(f"{game}/results_spotting.json", json.dumps({"predictions": results}))
    return paths


def ours(metric: str, bench: Bench) -> float:
    truth, found = zips(bench)
    options = f"truth={truth}", f"predictions={found}", "dataset=soccernet", f"metric={metric}"
    return _timed(*SPOTTING, "score", *options)


def official(metric: str, bench: Bench) -> float:
    return _timed(sys.executable, "-c", OFFICIAL, *zips(bench), metric)


def _timed(*command: str | Path) -> float:
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 5)


METRICS = {f"score_{metric}_cpu_s": metric for metric in ("tight", "loose")}
MEASURES: dict[str, Callable[[Bench], float]] = {
    key: partial(ours, metric) for key, metric in METRICS.items()
}
BASELINES: dict[str, Callable[[Bench], float]] = {
    key: partial(official, metric) for key, metric in METRICS.items()
}
