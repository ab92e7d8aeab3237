"""What else a user waits for, on sizes and rates that nothing was tuned on."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import spotting
from benchmarks import footage, ours
from benchmarks.bench import STRIDE, Bench, seconds
from spotting.checkpoint import Checkpoint

PHONE = footage.Format(540, 960, 30, 2000, "colormatrix=bt709")
SMALL = footage.Format(180, 320, 50, 500)


def infer_s(bench: Bench, videos: Path, stride: int) -> float:
    """The whole process, on videos that it has not seen."""
    given = [f"checkpoint={ours.checkpoint(bench, stride)}", f"input={videos}"]
    with ours.empty_cache(bench):
        return ours.command("infer", *given, f"output={ours.scratch(bench)}")


def clip_extra_s(bench: Bench) -> float:
    """`infer.py` on 10 seconds of video, less the time to import torch and timm."""
    video, importing = bench.video(PHONE, 10), [sys.executable, "-c", "import torch, timm"]
    return statistics.median(
        infer_s(bench, video, 1) - seconds(lambda: subprocess.run(importing, check=True))
        for _ in range(3)
    )


def thousand_clips_s(bench: Bench) -> float:
    """`infer.py` on a thousand unseen videos of 4 seconds."""
    folder, clip = ours.scratch(bench), bench.video(SMALL, 4)
    for number in range(1000):
        shutil.copy(clip, folder / f"{number}.mp4")
    return infer_s(bench, folder, 1)


def checkpoint_s(bench: Bench) -> float:
    spotter = spotting.load(ours.checkpoint(bench, STRIDE))
    weights = spotter.network.state_dict()
    moments = {name: [tensor.clone(), tensor.clone()] for name, tensor in weights.items()}
    file = ours.scratch(bench) / "last.pt"
    return seconds(lambda: Checkpoint(spotter.card, weights, moments).save(file), 3)


MEASURES: dict[str, Callable[[Bench], float]] = {
    "help_s": lambda bench: ours.command("train", "--help"),
    "clip_extra_s": clip_extra_s,
    "infer_half_s": lambda bench: infer_s(bench, bench.half, STRIDE),
    "thousand_clips_s": thousand_clips_s,
    "checkpoint_s": checkpoint_s,
    "forward_resnet18_fps": lambda bench: ours.forward_fps(bench, "model=resnet18"),
    "forward_convnext_fps": lambda bench: ours.forward_fps(bench, "model=convnext_tiny"),
}
