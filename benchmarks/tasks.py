"""The loaders of the other tasks, each beside a plain one of the kind that it replaces.

All read the same clips: 10 seconds of 398 x 224, with one keyframe. Nothing stays on the GPU.
"""

import shutil
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

import spotting
from benchmarks import footage
from benchmarks.bench import Bench, seconds
from spotting.video.workers import cores

CLIPS, CLIP_SECONDS = 32, 10
SIDE, SEGMENTS = 224, 16
LENGTH, HOP, CROP = 5, 3, 96  # FastDVDnet's sequences
# Samples in an epoch.
FRAMES, SEGMENT_CLIPS, CPU_CLIPS, SEQUENCES = 25_600, 2048, 512, 640
READER_SECONDS, READER_BATCH = 5, 16


@cache
def clips(bench: Bench) -> Path:
    """Copies of one clip. They share a file in the store."""
    root, clip = bench.scratch / "clips", bench.video(footage.SD, CLIP_SECONDS)
    (root / "videos").mkdir(parents=True, exist_ok=True)
    for number in range(CLIPS):
        shutil.copy(clip, root / f"videos/{number}.mp4")
    (root / "train.txt").write_text("".join(f"{n}.mp4,{n % 8}\n" for n in range(CLIPS)))
    return root


def files(bench: Bench) -> list[str]:
    return sorted(map(str, (clips(bench) / "videos").iterdir()))


def second_epoch(batches: Iterable[Any], samples: int) -> float:
    """Samples in a second."""

    def epoch() -> None:
        for _ in batches:
            pass

    epoch()
    return samples / seconds(epoch)


def from_store(bench: Bench, experiment: str, samples: int) -> float:
    data = ["dataset=clips", f"dataset.root={clips(bench)}", f"samples.repeat={samples / CLIPS}"]
    data += ["dataset.splits.val=null", "dataset.splits.test=null", "source.resident_gib=0"]
    with spotting.loader(f"experiment={experiment}", *data) as batches:
        return second_epoch(batches, batches.samples)


def sequences_per_s(bench: Bench) -> float:
    shape = {"hop": HOP, "crop": CROP, "samples": SEQUENCES}
    with spotting.sequences(clips(bench) / "videos", LENGTH, **shape) as batches:
        return second_epoch(batches, SEQUENCES)


class SegmentClips(Dataset):
    """Decodes as far as the last frame that it wants, and converts only those that it wants."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths

    def __len__(self) -> int:
        return CPU_CLIPS

    def __getitem__(self, number: int) -> torch.Tensor:
        frames = []
        with av.open(self.paths[number % len(self.paths)]) as container:
            size = container.streams.video[0].frames // SEGMENTS
            wanted = np.arange(SEGMENTS) * size + torch.randint(size, (SEGMENTS,)).numpy()
            for at, frame in zip(range(wanted[-1] + 1), container.decode(video=0), strict=False):
                if at == wanted[len(frames)]:
                    width = round(SIDE * frame.width / frame.height)
                    pixels = frame.to_ndarray(format="rgb24", height=SIDE, width=width)
                    frames.append(pixels[:, (width - SIDE) // 2 :][:, :SIDE])
        return torch.from_numpy(np.stack(frames))


def cpu_loader_per_s(bench: Bench) -> float:
    """A worker for each core. Frames become floats on the GPU."""
    on_gpu = torch.cuda.is_available()
    options: dict[str, Any] = {"num_workers": cores(), "persistent_workers": True}
    loader = DataLoader(SegmentClips(files(bench)), 8, shuffle=True, pin_memory=on_gpu, **options)

    class Batches:
        def __iter__(self) -> Any:
            return (
                each.to("cuda" if on_gpu else "cpu", non_blocking=True) / 255 for each in loader
            )

    return second_epoch(Batches(), CPU_CLIPS)


def one_reader_per_s(graph: Callable[[Any], Any]) -> float:
    """`graph` takes DALI's `fn`, and gives the pipeline's output."""
    from nvidia.dali import Pipeline, fn

    with Pipeline(READER_BATCH, 4, 0 if torch.cuda.is_available() else None, seed=12) as pipeline:
        pipeline.set_outputs(graph(fn))
    pipeline.build()
    pipeline.run()
    began, batches = time.perf_counter(), 0
    while time.perf_counter() < began + READER_SECONDS:
        pipeline.run()
        batches += 1
    return batches * READER_BATCH / (time.perf_counter() - began)


def shuffled(bench: Bench) -> dict[str, Any]:
    reader = {"device": "gpu", "filenames": files(bench), "skip_vfr_check": True}
    return reader | {"random_shuffle": True, "initial_fill": 16}


def dali_frames_per_s(bench: Bench) -> float:
    def graph(fn: Any) -> Any:
        size = {"resize_x": SIDE, "resize_y": SIDE}
        frames = fn.readers.video_resize(sequence_length=1, step=10, **size, **shuffled(bench))
        return fn.crop_mirror_normalize(frames, mirror=fn.random.coin_flip(), output_layout="FCHW")

    return one_reader_per_s(graph)


def dali_sequences_per_s(bench: Bench) -> float:
    def graph(fn: Any) -> Any:
        frames = fn.readers.video(sequence_length=LENGTH, step=HOP, **shuffled(bench))
        place = {f"crop_pos_{axis}": fn.random.uniform(range=(0.0, 1.0)) for axis in "xy"}
        return fn.crop_mirror_normalize(frames, crop=(CROP, CROP), output_layout="FCHW", **place)

    return one_reader_per_s(graph)


MEASURES: dict[str, Callable[[Bench], float]] = {
    "random_frames_per_s": lambda bench: from_store(bench, "frames", FRAMES),
    "segment_clips_per_s": lambda bench: from_store(bench, "fewshot", SEGMENT_CLIPS),
    "sequences_per_s": sequences_per_s,
}
BASELINES: dict[str, Callable[[Bench], float]] = {
    "random_frames_per_s": dali_frames_per_s,
    "segment_clips_per_s": cpu_loader_per_s,
    "sequences_per_s": dali_sequences_per_s,
}
