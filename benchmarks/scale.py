"""Labels and predictions at 10,000 videos and a million events, and at a tenth of that."""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.bench import CLASSES, SPOTTING, Bench

VIDEOS, EVENTS = 10_000, 100  # the latter in each video
RATE, FRAMES = 25, 15_000
TRUTHS = {"csv": "events.csv", "e2e": "e2e.json", "osl": "osl.json"}


@cache
def files(bench: Bench, videos: int) -> Path:
    """The same events in each format, and a prediction near each of them."""
    folder, random = bench.scratch / f"scale-{videos}", np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    frames = np.sort(random.integers(FRAMES - 2, size=(videos, EVENTS))).tolist()
    labels = random.choice(CLASSES, (videos, EVENTS)).tolist()
    events = {f"video {n}": list(zip(frames[n], labels[n], strict=True)) for n in range(videos)}

    def listed(each: Callable[[int, str], object]) -> list[dict[str, object]]:
        return [
            {"video": name, "fps": RATE, "events": [each(*event) for event in own]}
            for name, own in events.items()
        ]

    rows = (f"{name},{at / RATE},{label}\n" for name in events for at, label in events[name])
    (folder / "events.csv").write_text("video,time,label\n" + "".join(rows))
    timed = listed(lambda at, label: {"position_ms": at * 1000 // RATE, "label": label})
    samples = [{"inputs": [{"path": v["video"]}], "events": v["events"]} for v in timed]
    contents = {
        "e2e": listed(lambda at, label: {"frame": at, "label": label}),
        "osl": {"labels": CLASSES, "data": samples},
        "found": listed(
            lambda at, label: {"frame": at + at % 3, "label": label, "score": random.random()}
        ),
    }
    for name, content in contents.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


@cache
def scoring(bench: Bench, form: str, videos: int) -> tuple[float, float]:
    """The CPU seconds and the peak GiB of `spotting score`, from start to end."""
    folder = files(bench, videos)
    options = [f"truth={folder / TRUTHS[form]}", f"predictions={folder / 'found.json'}"]
    # A child's peak starts from its parent's, so a small process stands between.
    command = [sys.executable, "-c", USAGE, *SPOTTING, "score", *options]
    seconds, kibibytes = subprocess.check_output(command).split()[-2:]
    return float(seconds), int(kibibytes) / 2**20


USAGE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)"""


def _figure(form: str, videos: int, column: int, bench: Bench) -> float:
    return scoring(bench, form, videos)[column]


MEASURES: dict[str, Callable[[Bench], float]] = {
    f"score_{form}_{size}_cpu_{unit}": partial(_figure, form, videos, column)
    for form in TRUTHS
    for size, videos in (("100k", VIDEOS // 10), ("1m", VIDEOS))
    for column, unit in enumerate(("s", "gib"))
}
