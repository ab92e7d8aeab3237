"""What else a user waits for, on sizes and rates that nothing was tuned on."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import cache

import torch

import spotting
from benchmarks import footage, ours
from benchmarks.bench import STRIDE, Bench, seconds
from spotting.annotations import read_files
from spotting.checkpoint import Checkpoint
from spotting.cli.main import run as run_command
from spotting.sources.settings import DecodeSettings
from spotting.sources.videos import Videos

PHONE = footage.Format(540, 960, 30, 2000, "colormatrix=bt709")
SMALL = footage.Format(180, 320, 50, 500)


def clip_extra_s(bench: Bench) -> float:
    """`infer.py` on 10 seconds of video, less the time to import torch and timm."""
    given = [f"checkpoint={ours.checkpoint(bench, 1)}", f"input={bench.video(PHONE, 10)}"]
    taken = ours.command("infer", *given, f"output={ours.scratch(bench)}")
    importing = [sys.executable, "-c", "import torch, timm"]
    return taken - seconds(lambda: subprocess.run(importing, check=True))


def thousand_clips_s(bench: Bench) -> float:
    """A thousand unseen videos of 4 seconds, with the model loaded."""
    folder, clip = ours.scratch(bench), bench.video(SMALL, 4)
    for number in range(1000):
        os.utime(shutil.copy(clip, folder / f"{number}.mp4"), (number, number))
    spotter = spotting.load(ours.checkpoint(bench, 1))
    with Videos(spotter.device, DecodeSettings("auto")) as source:
        return seconds(lambda: spotter.predict_tracks(spotter.open(read_files(folder)), source))


def checkpoint_s(bench: Bench) -> float:
    spotter = spotting.load(ours.checkpoint(bench, STRIDE))
    weights = spotter.network.state_dict()
    moments = {name: [tensor.clone(), tensor.clone()] for name, tensor in weights.items()}
    file = ours.scratch(bench) / "last.pt"
    return seconds(lambda: Checkpoint(spotter.card, weights, moments).save(file), 3)


@cache
def memory(bench: Bench, minutes: int) -> tuple[float, float]:
    """Peak GiB of this process on the host, and on the GPU, once it has predicted so much."""
    torch.cuda.reset_peak_memory_stats()
    spotting.load(ours.checkpoint(bench, STRIDE)).predict(bench.video(footage.SD, 60 * minutes))
    return resource.getrusage(
        resource.RUSAGE_SELF
    ).ru_maxrss / 2**20, torch.cuda.max_memory_allocated() / 2**30


def golf_map(bench: Bench, *options: str) -> float:
    runs = [ours.golf(bench, seed, *options)[1] for seed in range(3)]
    return statistics.mean(
        json.loads((r / "metrics.json").read_text())["test"]["mAP@1"] for r in runs
    )


def golf_store_gap(bench: Bench) -> float:
    """Validation mAP@1 from the store, less that of the same weights from the videos."""
    run = ours.golf(bench, 0)[1]
    given = [f"truth={bench.golf}/val.json", f"predictions={run}/video/predictions.json"]
    run_command(
        "infer", [f"checkpoint={run}", f"input={bench.golf}/val.json", f"output={run}/video"]
    )
    run_command("score", [*given, f"output={run}/video.json"])
    from_store, from_video = (
        json.loads((run / f"{n}.json").read_text()) for n in ("metrics", "video")
    )
    return from_store["val"]["mAP@1"] - from_video["mAP@1"]


MEASURES: dict[str, Callable[[Bench], float]] = {
    "help_s": lambda bench: ours.command("train", "--help"),
    "clip_extra_s": clip_extra_s,
    "thousand_clips_s": thousand_clips_s,
    "checkpoint_s": checkpoint_s,
    "forward_resnet18_fps": lambda bench: ours.forward_fps(bench, "model=resnet18"),
    "forward_convnext_fps": lambda bench: ours.forward_fps(bench, "model=convnext_tiny"),
    "host_gib_45min": lambda bench: memory(bench, 45)[0],
    "gpu_gib_45min": lambda bench: memory(bench, 45)[1],
    "host_gib_450min": lambda bench: memory(bench, 450)[0],
    "gpu_gib_450min": lambda bench: memory(bench, 450)[1],
    "golf_store_gap": golf_store_gap,
    "golf_map": golf_map,
    "golf_plain_map": lambda bench: golf_map(bench, "train.fused=false", "source.store=false"),
}
