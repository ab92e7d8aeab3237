"""A generated data set: a ball whose events cannot be told from any single frame.

The ball falls and bounces on a floor that is not drawn and lies at a new height each time. Now and
then it turns back in mid-air, or lies still until it is struck.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock

from spotting.annotations import Catalog, read_osl
from spotting.errors import SpottingError
from spotting.files import write_json
from spotting.video.picture import Pixels
from spotting.video.writing import write_video

CLASSES = ("bounce", "strike", "turn")
SPLITS = {"train": 24, "val": 4, "test": 6}
SIDE, RATE, LENGTH = 64, 25, 250
LOW, HIGH = 8, SIDE - 8


def read_demo(root: Path, split: str) -> Catalog:
    """Read a split, having generated the data set if it is not under `root` yet."""
    generate_once(root, "unseen.json", _generate)
    return read_osl(root, split)


def generate_once(
    root: Path, last: str, write: Callable[[Path, np.random.Generator], None]
) -> None:
    """Unless the file that comes `last` is there, and never among a user's own files."""
    if (root / last).exists():
        return
    begun = root / f".generating {last}"
    root.mkdir(parents=True, exist_ok=True)
    others = [file for file in root.iterdir() if not file.name.startswith(".")]
    if others and not begun.exists():
        raise SpottingError(
            f"{root} is not empty, so the demo data is not generated there. "
            "For data of your own, choose its dataset=NAME."
        )
    with FileLock(root / ".lock"):
        if not (root / last).exists():
            begun.touch()
            write(root, np.random.default_rng(0))


def _generate(root: Path, random: np.random.Generator) -> None:
    for split, count in SPLITS.items():
        _write_split(root, split, [f"videos/{split}_{n:02}.mp4" for n in range(count)], random)
    _write_split(root, "unseen", ["unseen.mp4"], random)


def _write_split(root: Path, split: str, paths: list[str], random: np.random.Generator) -> None:
    samples = []
    for path in paths:
        places, events = _play(random)
        write_video(root / path, _draw(places, random), RATE, options={"crf": "20", "g": "50"})
        listed = [
            {"head": "ball", "label": label, "position_ms": frame * 1000 // RATE}
            for frame, label in events
        ]
        samples.append({"id": path, "inputs": [{"type": "video", "path": path}], "events": listed})
    labels = {"ball": {"type": "single_label", "labels": CLASSES}}
    write_json(
        root / f"{split}.json", {"version": "2.0", "labels": labels, "data": samples}, indent=2
    )


def _play(random: np.random.Generator) -> tuple[list[tuple[float, float]], list[tuple[int, str]]]:
    """Where the ball is on each frame, and the frames on which its course changes."""
    x, y = random.uniform(LOW, HIGH), random.uniform(LOW, SIDE / 2)
    across, down = random.choice([-1, 1]) * random.uniform(2, 3), 0.0
    floor, wall, resting = float(HIGH), random.uniform(0, 16), 0
    places, events = [], []
    for frame in range(LENGTH):
        places.append((x, y))
        label = None
        if resting:
            resting -= 1
            if resting:
                continue
            label, down = "strike", -np.sqrt(random.uniform(0.6, 1) * (y - LOW))
        elif y >= floor and down > 0:
            floor = random.uniform(SIDE * 0.6, HIGH - 4)
            if random.random() < 0.35:
                resting = int(random.integers(5, 12))
                continue
            label, down = "bounce", -np.sqrt(random.uniform(0.6, 1) * (y - LOW))
        elif (x >= HIGH - wall and across > 0) or (x <= LOW + wall and across < 0):
            label, wall = "turn", random.uniform(0, 16)
            across = -np.sign(across) * random.uniform(2, 3)
        if label and 2 <= frame < LENGTH - 2:
            events.append((frame, label))
        down += 0.5
        x, y = x + across, y + down
    return places, events


def _draw(places: list[tuple[float, float]], random: np.random.Generator) -> Iterator[Pixels]:
    rows, columns = np.mgrid[:SIDE, :SIDE]
    ground = random.uniform(30, 100, 3) + random.normal(0, 4, (SIDE, SIDE, 1))
    ball, radius = random.uniform(190, 255, 3), random.uniform(4, 5)
    for x, y in places:
        cover = (radius - np.hypot(columns - x, rows - y)).clip(0, 1)[..., None]
        yield (ground + cover * (ball - ground)).clip(0, 255).astype(np.uint8)
