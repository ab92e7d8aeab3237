"""What both sides of a benchmark share: the inputs, and the stopwatch."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import footage

STRIDE, HD_STRIDE = 12, 2
CLASSES = tuple(f"class {number}" for number in range(17))
BATCH = (8, 100, 224, 398)  # clips, steps, height, width
BATCH_FRAMES = BATCH[0] * BATCH[1]
CACHES = ("SPOTTING_CACHE", "TRITON_CACHE_DIR", "CUPY_CACHE_DIR")
SPOTTING = (sys.executable, "-c", "from spotting.cli.main import main; main()")


@dataclass(frozen=True)
class Bench:
    work: Path  # keeps the videos from one run to the next
    scratch: Path
    own_half: Path | None = None
    golf: Path | None = None

    @property
    def half(self) -> Path:
        return self.own_half or self.video(footage.SD, 45 * 60)

    @property
    def minute(self) -> Path:
        return self.video(footage.SD, 60)

    def video(self, form: footage.Format, seconds: int) -> Path:
        return footage.broadcast(self.work, form, seconds)


def high_definition(
    predict: Callable[[Bench, Path, int], float],
) -> dict[str, Callable[[Bench], float]]:
    """One side's measures of five minutes in each format."""

    def measure(form: footage.Format, bench: Bench) -> float:
        return predict(bench, bench.video(form, 5 * 60), HD_STRIDE)

    forms = {"720p": footage.HD, "hevc": footage.HEVC, "x265": footage.X265}
    return {f"predict_{name}_s": partial(measure, form) for name, form in forms.items()}


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median time of `work`, and of whatever it leaves for the GPU to do."""
    import torch

    finish = torch.cuda.synchronize if torch.cuda.is_initialized() else lambda: None
    times = []
    for _ in range(repeats):
        finish()
        began = time.perf_counter()
        work()
        finish()
        times.append(time.perf_counter() - began)
    return statistics.median(times)
