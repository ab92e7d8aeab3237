"""Our side: the public commands in processes of their own, and the API in this one."""

import json
import os
import shutil
import statistics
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
from benchmarks.bench import BATCH, BATCH_FRAMES, CLASSES, HD_STRIDE, STRIDE, Bench, seconds
from spotting.annotations import read_files
from spotting.augment.layers import Layer, Normalize
from spotting.augment.render import render
from spotting.checkpoint import Card, Checkpoint
from spotting.cli.main import CONF
from spotting.cli.train import compose_job
from spotting.models import build_network
from spotting.sampling.timeline import Sampling
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from spotting.video import Size

BARE = ("dataset=e2e", "model.pretrained=false")  # weights do not change the time


def command(name: str, *options: object, **environment: str) -> float:
    words = [sys.executable, CONF.parent / f"{name}.py", *map(str, options)]
    return seconds(lambda: subprocess.run(words, env=os.environ | environment, check=True))


def scratch(bench: Bench) -> Path:
    return Path(tempfile.mkdtemp(dir=bench.scratch))


def empty_cache(bench: Bench) -> Any:
    """Within it, every video is one that has never been seen."""
    return mock.patch.dict(os.environ, SPOTTING_CACHE=str(scratch(bench)))


@cache
def training(bench: Bench, steps: int, *options: str) -> list[dict[str, float]]:
    """The epochs of the standard job after the first, which starts the pipelines."""
    run, length = scratch(bench), len(spotting.open_video(bench.half))
    root = footage.data_set(scratch(bench), [bench.half], length)
    data = [f"dataset.root={root}", f"dataset.stride={STRIDE}"]
    data += ["dataset.splits.val=null", "dataset.splits.test=null"]
    size = ["train.epochs=2", f"train.epoch_frames={steps * BATCH_FRAMES}"]
    command("train", *BARE, *data, *size, *options, f"hydra.run.dir={run}")
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()[1:]]


def train_fps(bench: Bench, steps: int, *options: str) -> float:
    return statistics.mean(row["frames_per_second"] for row in training(bench, steps, *options))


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
    with spotter.scoring() as score:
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


@cache
def golf(bench: Bench, seed: int, *options: str) -> tuple[float, Path]:
    """Seed 0 starts with nothing stored and nothing compiled."""
    run, cold = scratch(bench), ("SPOTTING_CACHE", "TRITON_CACHE_DIR", "CUPY_CACHE_DIR")
    given = ["experiment=e2e_spot", "dataset=e2e", f"dataset.root={bench.golf}", f"seed={seed}"]
    given += ["train.epochs=12", "train.epoch_frames=40000", f"hydra.run.dir={run}", *options]
    caches = {name: str(scratch(bench)) for name in cold if seed == 0}
    return command("train", *given, **caches), run


MEASURES: dict[str, Callable[[Bench], float]] = {
    "train_fps": lambda bench: train_fps(bench, 100),
    "train_gib": lambda bench: training(bench, 100)[-1]["gpu_gib"],
    "train_reserved_gib": lambda bench: training(bench, 100)[-1]["gpu_reserved_gib"],
    "train_800mf_fps": lambda bench: train_fps(bench, 40, "model=regnety_008"),
    "train_direct_fps": lambda bench: train_fps(bench, 10, "source.store=false"),
    "store_fill_fps": store_fill_fps,
    "predict_half_s": lambda bench: predict(bench, bench.half, STRIDE),
    "predict_720p_s": lambda bench: predict(bench, bench.hd, HD_STRIDE),
    "forward_fps": forward_fps,
    "augment_ms": augment_ms,
    "golf_s": lambda bench: golf(bench, 0)[0],
    "predict_cpu_s": lambda bench: predict(
        bench, bench.minute, STRIDE, "model.shift=tsm", device="cpu"
    ),
}
