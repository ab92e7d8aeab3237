"""Running one side's benchmarks."""

import os
import platform
import sys
import traceback
from importlib import import_module

from benchmarks.bench import Bench
from spotting import TUNING
from spotting.video.workers import cores


def measure(side: str, keys: list[str], bench: Bench) -> tuple[dict, dict[str, float | None]]:
    if side == "peer":  # it runs as it would for its own users
        for name in TUNING:
            del os.environ[name]
    import torch

    measures, figures = import_module(f"benchmarks.{side}").MEASURES, {}
    if side == "ours":
        measures = measures | import_module("benchmarks.extras").MEASURES
    card = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    if side == "ours" and (unknown := set(keys) - set(measures)):
        sys.exit(f"There is no benchmark {', '.join(unknown)}; choose from {', '.join(measures)}")
    possible = [
        key
        for key in measures
        if ("cpu" in key) != bool(card) and (bench.golf or "golf" not in key)
    ]
    for key in filter(measures.__contains__, keys or possible):
        try:
            figures[key] = float(f"{measures[key](bench):.4g}")
        except Exception:
            traceback.print_exc()
            figures[key] = None
        print(f"== {side} {key}: {figures[key]}", flush=True)
        torch.cuda.empty_cache()
    versions = {"python": platform.python_version(), "torch": str(torch.__version__)}
    return {"gpu": card, "cores": cores(), **versions}, figures
