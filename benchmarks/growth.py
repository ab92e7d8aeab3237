"""What must not grow with the number of epochs, or with the length of a video. Linux only."""

import json
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import torch

import spotting
from benchmarks import footage, ours
from benchmarks.bench import STRIDE, Bench

Row = dict[str, float]
TINY = ("model.backbone=test_resnet", "clips.length=8", "train.epoch_frames=64")


def host_gib(process: int | str, field: str) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 2**20


def watch(words: list[str], run: Path, epochs: int) -> list[Row]:
    """The first epochs of a run, each with the time since the start and the memory then held."""
    history, rows, began = run / "metrics.jsonl", [], time.perf_counter()
    with subprocess.Popen(words) as process:
        while len(rows) < epochs:
            if process.poll() is not None:
                raise RuntimeError(f"The run ended after {len(rows)} epochs")
            now = {"at": time.perf_counter() - began, "host_gib": host_gib(process.pid, "VmRSS")}
            lines = history.read_text().splitlines() if history.exists() else []
            rows += [json.loads(line) | now for line in lines[len(rows) :]]
            time.sleep(0.05)
        process.terminate()
    return rows


@cache
def short_epochs(bench: Bench) -> list[Row]:
    ours.standard(bench)  # which compiles the kernels
    run = ours.scratch(bench)
    options = ours.job(bench, bench.half, run, 2, "train.epochs=1000000")
    return watch(ours.words("train", *options), run, 30)


def start_s(epochs: int, bench: Bench) -> float:
    """Until a tiny model's first epoch is saved, on frames that are stored."""

    def once() -> float:
        run = ours.scratch(bench)
        options = ours.job(bench, bench.minute, run, 1, *TINY, f"train.epochs={epochs}")
        return watch(ours.words("train", *options), run, 1)[0]["at"]

    return min(once() for _ in range(3))


@cache
def peaks(bench: Bench) -> list[Row]:
    videos = [bench.video(footage.SD, 60 * minutes) for minutes in (45, 450)]
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(_peaks, ours.checkpoint(bench, STRIDE), videos).result()


def _peaks(checkpoint: Path, videos: list[Path]) -> list[Row]:
    spotter, rows = spotting.load(checkpoint), []
    for video in videos:
        spotter.predict(video).events  # noqa: B018
        on_card = torch.cuda.max_memory_allocated() / 2**30
        rows.append({"host": host_gib("self", "VmHWM"), "gpu": on_card})
    return rows


MEASURES: dict[str, Callable[[Bench], float]] = {
    "compile_warm_s": lambda bench: ours.first_epoch_extra(short_epochs(bench)),
    "host_gib_epoch_5": lambda bench: short_epochs(bench)[4]["host_gib"],
    "host_gib_epoch_30": lambda bench: short_epochs(bench)[29]["host_gib"],
    "gpu_gib_epoch_5": lambda bench: short_epochs(bench)[4]["gpu_reserved_gib"],
    "gpu_gib_epoch_30": lambda bench: short_epochs(bench)[29]["gpu_reserved_gib"],
    "host_gib_45min": lambda bench: peaks(bench)[0]["host"],
    "host_gib_450min": lambda bench: peaks(bench)[1]["host"],
    "gpu_gib_45min": lambda bench: peaks(bench)[0]["gpu"],
    "gpu_gib_450min": lambda bench: peaks(bench)[1]["gpu"],
    "start_ten_epochs_cpu_s": partial(start_s, 10),
    "start_million_epochs_cpu_s": partial(start_s, 10**6),
}
