"""Running one side's benchmarks, and keeping each figure as it comes."""

import json
import os
import platform
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from spotting.files import write_json
from spotting.process import TUNING
from spotting.video.workers import cores

OURS = ("ours", "golf", "extras", "models", "growth", "scale", "games", "tasks")
# The package that each of the others needs, and where its measures are.
PEERS = (
    ("opensportslib", "MEASURES", "peer"),
    ("SoccerNet", "BASELINES", "games"),
    ("torch", "BASELINES", "tasks"),
)


def measure(side: str, keys: list[str], bench: Bench, output: Path) -> None:
    """Exits non-zero if any benchmark failed."""
    if side == "peer":  # it runs as it would for its own users
        for name in TUNING:
            del os.environ[name]
    import torch

    measures = _peers() if side == "peer" else _gathered("MEASURES", *OURS)
    if side == "ours" and (unknown := set(keys) - set(measures)):
        sys.exit(f"There is no {', '.join(unknown)}; choose from {', '.join(measures)}")
    card = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    possible = [
        key
        for key in measures
        if ("cpu" in key) != bool(card) and (bench.golf or "golf" not in key)
    ]
    results = json.loads(output.read_text()) if output.exists() else {}
    versions = {"python": platform.python_version(), "torch": str(torch.__version__)}
    results["machine"], failed = {"gpu": card, "cores": cores(), **versions}, False
    for key in filter(measures.__contains__, keys or possible):
        try:
            figure = float(f"{measures[key](bench):.4g}")
        except Exception:
            traceback.print_exc()
            figure, failed = None, True
        print(f"== {side} {key}: {figure}", flush=True)
        record(results, side, key, figure)
        write_json(output, results, indent=2)
        torch.cuda.empty_cache()
    sys.exit(failed)


def _peers() -> dict[str, Callable[[Bench], float]]:
    measures = {}
    for package, table, module in PEERS:
        if find_spec(package):
            measures |= _gathered(table, module)
        else:
            print(f"{package} is not installed, so it is left out")
    return measures


def _gathered(table: str, *modules: str) -> dict[str, Callable[[Bench], float]]:
    tables = (getattr(import_module(f"benchmarks.{name}"), table) for name in modules)
    return {key: measure for each in tables for key, measure in each.items()}


def record(results: dict[str, Any], side: str, key: str, figure: float | None) -> None:
    both = results.setdefault(key, {"ours": None, "peer": None})
    both[side] = figure
    if key == "predict_720p_s" and all(both.values()):
        results["predict_720p_ratio"] = {"ours": round(both["peer"] / both["ours"], 1), "peer": 1}
