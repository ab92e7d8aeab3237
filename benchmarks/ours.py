"""Our side: the public commands in processes of their own, and the API in this one."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from msgspec.structs import replace

import spotting
from benchmarks import footage
from benchmarks.bench import (
    BATCH,
    BATCH_FRAMES,
    CACHES,
    CLASSES,
    STRIDE,
    Bench,
    high_definition,
    seconds,
)
from spotting.annotations import read_files
from spotting.augment.layers import Layer, Normalize
from spotting.augment.render import render
from spotting.checkpoint import Card, Checkpoint
from spotting.cli.jobs import compose_job
from spotting.cli.main import CONF
from spotting.models import build_network
from spotting.sampling.timeline import Sampling
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from spotting.video import Size

BARE = ("experiment=e2e_spot", "dataset=e2e", "model.pretrained=false")  # weights change no time


def words(name: str, *options: str) -> list[str]:
    return [sys.executable, str(CONF.parent / f"{name}.py"), *options]


def command(name: str, *options: str, **environment: str) -> float:
    line = words(name, *options)
    return seconds(lambda: subprocess.run(line, env=os.environ | environment, check=True))


def scratch(bench: Bench) -> Path:
    return Path(tempfile.mkdtemp(dir=bench.scratch))


def empty_cache(bench: Bench) -> Any:
    """Within it, every video is one that has never been seen."""
    return mock.patch.dict(os.environ, SPOTTING_CACHE=str(scratch(bench)))


def job(bench: Bench, video: Path, run: Path, steps: int, *options: str) -> list[str]:
    """The standard job. One half would stay on the GPU, decoded, which no real data set does."""
    root = footage.data_set(scratch(bench), [video], len(spotting.open_video(video)))
    data = [f"dataset.root={root}", f"dataset.stride={STRIDE}", "source.resident_gib=0"]
    data += ["dataset.splits.val=null", "dataset.splits.test=null"]
    size = ["train.epochs=2", f"train.epoch_frames={steps * BATCH_FRAMES}"]
    return [*BARE, *data, *size, *options, f"hydra.run.dir={run}"]


def history(run: Path) -> list[dict[str, float]]:
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def training(bench: Bench, steps: int, *options: str) -> list[dict[str, float]]:
    """Two epochs. The first starts the pipelines, and so the second is the steady state."""
    run = scratch(bench)
    command("train", *job(bench, bench.half, run, steps, *options))
    return history(run)


@cache
def standard(bench: Bench) -> list[dict[str, float]]:
    for name in CACHES[1:]:
        shutil.rmtree(os.environ[name], ignore_errors=True)
    return training(bench, 100)


def train_fps(bench: Bench, steps: int, option: str) -> float:
    return training(bench, steps, option)[1]["frames_per_second"]


def first_epoch_extra(rows: list[dict[str, float]]) -> float:
    return rows[0]["seconds"] - rows[1]["seconds"]


@cache
def checkpoint(bench: Bench, stride: int, *options: str) -> Path:
    """An untrained model that, like a trained one, calls most frames background."""
    job = compose_job(*BARE, *options)
    network = build_network(job.model, 1 + len(CLASSES), job.clips.length)
    network.classifier[-1].bias.data[0] = 5
    sampling, normalize = Sampling(stride, (25 / stride,)), Normalize((0.45,) * 3, (0.23,) * 3)
    decision = replace(job.events, threshold=0.5)
    parts = job.clips.length, sampling, job.dataset.framing, normalize, job.windows, decision
    path = scratch(bench) / "model.pt"
    Checkpoint(Card(CLASSES, job.model, *parts), network.state_dict()).save(path)
    return path


def predict(bench: Bench, video: Path, stride: int, *options: str, device: str = "cuda") -> float:
    spotter = spotting.load(checkpoint(bench, stride, *options), device=device)
    if device == "cuda":
        spotter.predict(bench.video(footage.SD, 5 * 60))

    def unseen() -> None:
        with empty_cache(bench):
            spotter.predict(video).events  # noqa: B018

    return seconds(unseen, 3)


def store_fill_fps(bench: Bench) -> float:
    spotter, settings = spotting.load(checkpoint(bench, STRIDE)), compose_job(*BARE).source

    def fill(video: Path) -> None:
        with empty_cache(bench), Videos(spotter.device, settings) as videos:
            folder = scratch(bench)
            with Store(videos, folder, settings.quality) as store:
                store.keep(spotter.open(read_files(video)))
        shutil.rmtree(folder)

    fill(bench.video(footage.SD, 5 * 60))
    return len(spotting.open_video(bench.half)) / seconds(lambda: fill(bench.half), 3)


def forward_fps(bench: Bench, *options: str) -> float:
    spotter = spotting.load(checkpoint(bench, STRIDE, *options))
    clips = torch.randn(*BATCH, 3, device=spotter.device, dtype=spotter.dtype)
    with spotter.scoring(spotter.open(read_files(bench.half)) * 2) as score:  # as for a match
        score(clips)
        return BATCH_FRAMES / seconds(lambda: score(clips).cpu(), 9)


def augment_ms(bench: Bench) -> float:
    form, augment = spotting.load(checkpoint(bench, STRIDE)).form, compose_job(*BARE).augment
    pairs = torch.randint(256, (BATCH[0], 2, *BATCH[1:], 3), device="cuda", dtype=torch.uint8)
    random, size = np.random.default_rng(0), Size(*BATCH[2:])

    def batches() -> None:
        for _ in range(50):
            looks = [[Layer(x, 0, augment.draw(random, size, size), 0.5) for x in p] for p in pairs]
            render(looks, size, form)

    batches()
    return 20 * seconds(batches)


MEASURES: dict[str, Callable[[Bench], float]] = {
    "train_fps": lambda bench: standard(bench)[1]["frames_per_second"],
    "train_gib": lambda bench: standard(bench)[1]["gpu_gib"],
    "train_reserved_gib": lambda bench: standard(bench)[1]["gpu_reserved_gib"],
    "compile_cold_s": lambda bench: first_epoch_extra(standard(bench)),
    "train_800mf_fps": lambda bench: train_fps(bench, 40, "model=regnety_008"),
    "train_direct_fps": lambda bench: train_fps(bench, 8, "source.store=false"),
    "store_fill_fps": store_fill_fps,
    "predict_half_s": lambda bench: predict(bench, bench.half, STRIDE),
    **high_definition(predict),
    "forward_fps": forward_fps,
    "augment_ms": augment_ms,
    "predict_cpu_s": lambda bench: predict(
        bench, bench.minute, STRIDE, "model.shift=tsm", device="cpu"
    ),
}
