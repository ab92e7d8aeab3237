"""What else a user waits for, on sizes and rates that nothing was tuned on."""

import shutil
import subprocess
import sys
from collections.abc import Callable

import spotting
from benchmarks import footage, ours
from benchmarks.bench import STRIDE, Bench, seconds
from spotting.checkpoint import Checkpoint

PHONE = footage.Format(540, 960, 30, 2000, "colormatrix=bt709")
SMALL = footage.Format(180, 320, 50, 500)


def clip_extra_s(bench: Bench) -> float:
    """`infer.py` on 10 seconds of video, less the time to import torch and timm."""
    given = [f"checkpoint={ours.checkpoint(bench, 1)}", f"input={bench.video(PHONE, 10)}"]
    taken = ours.command("infer", *given, f"output={ours.scratch(bench)}")
    importing = [sys.executable, "-c", "import torch, timm"]
    return taken - seconds(lambda: subprocess.run(importing, check=True))


def thousand_clips_s(bench: Bench) -> float:
    """`infer.py` on a thousand unseen videos of 4 seconds."""
    folder, clip = ours.scratch(bench), bench.video(SMALL, 4)
    for number in range(1000):
        shutil.copy(clip, folder / f"{number}.mp4")
    given = [f"checkpoint={ours.checkpoint(bench, 1)}", f"input={folder}"]
    return ours.command("infer", *given, f"output={ours.scratch(bench)}")


def checkpoint_s(bench: Bench) -> float:
    spotter = spotting.load(ours.checkpoint(bench, STRIDE))
    weights = spotter.network.state_dict()
    moments = {name: [tensor.clone(), tensor.clone()] for name, tensor in weights.items()}
    file = ours.scratch(bench) / "last.pt"
    return seconds(lambda: Checkpoint(spotter.card, weights, moments).save(file), 3)


MEASURES: dict[str, Callable[[Bench], float]] = {
    "help_s": lambda bench: ours.command("train", "--help"),
    "clip_extra_s": clip_extra_s,
    "thousand_clips_s": thousand_clips_s,
    "checkpoint_s": checkpoint_s,
    "forward_resnet18_fps": lambda bench: ours.forward_fps(bench, "model=resnet18"),
    "forward_convnext_fps": lambda bench: ours.forward_fps(bench, "model=convnext_tiny"),
}
