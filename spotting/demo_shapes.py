"""Generated data sets of shapes: clips to classify, and actions to anticipate.

Each clip shows one shape, of any colour and at any angle, drifting about. In the longer videos a
shape swells or shrinks for a while, which one frame cannot tell. Then comes the action: a swelling
shape bursts, and a shrinking one fades.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spotting.annotations.lists import read_list
from spotting.annotations.segments import read_segments
from spotting.annotations.spans import SpanCatalog
from spotting.demo import generate_once
from spotting.files import atomic, write_csv
from spotting.video.picture import Pixels
from spotting.video.writing import write_video

Field = NDArray[np.float64]

SIDE, RATE = 48, 12
CLIPS = {"train": 16, "val": 4, "test": 10}  # of each class
VIDEOS = {"train": 16, "val": 3, "test": 6}
CLIP_FRAMES, ACTIONS = 18, 24
RUN_UP, ACTING = 18, 6  # frames

# How far a point is outside each shape, in radii.
SHAPES: dict[str, Callable[[Field, Field], Field]] = {
    "disc": lambda x, y: np.hypot(x, y) - 1,
    "ring": lambda x, y: abs(np.hypot(x, y) - 0.85) - 0.15,
    "cross": lambda x, y: np.maximum(np.minimum(abs(x), abs(y)) - 0.2, np.hypot(x, y) - 1),
    "bar": lambda x, y: np.maximum(abs(x) - 1, abs(y) - 0.3),
    "dots": lambda x, y: np.hypot(abs(x) - 0.55, abs(y) - 0.55) - 0.25,
    "stripes": lambda x, y: np.maximum(abs(y % 0.6 - 0.3) - 0.12, np.hypot(x, y) - 1),
}
NOUNS, VERBS = ("disc", "ring", "cross"), ("burst", "fade")


def read_demo_clips(root: Path, split: str) -> SpanCatalog:
    generate_once(root, "test.txt", _write_clips)
    return read_list(root, split)


def read_demo_actions(root: Path, split: str) -> SpanCatalog:
    generate_once(root, "test.csv", _write_actions)
    return read_segments(root, split)


def _write_clips(root: Path, random: np.random.Generator) -> None:
    with atomic(root / "class.txt") as file:
        file.write("".join(f"{name}\n" for name in SHAPES).encode())
    for split, count in CLIPS.items():
        rows = []
        for number, shape in enumerate([*SHAPES] * count):
            radii = np.full(CLIP_FRAMES, random.uniform(10, 14))
            path = f"videos/{split}_{number:03}.mp4"
            _write(root / path, _draw(shape, radii, np.ones(CLIP_FRAMES), random))
            rows.append((path, str(number % len(SHAPES))))
        write_csv(root / f"{split}.txt", rows)


def _write_actions(root: Path, random: np.random.Generator) -> None:
    for split, count in VIDEOS.items():
        rows = [("video", "start", "end", "label", "verb", "noun")]
        for name in (f"{split}_{number:02}" for number in range(count)):
            actions = [
                (str(random.choice(VERBS)), str(random.choice(NOUNS))) for _ in range(ACTIONS)
            ]
            _write(root / f"videos/{name}.mp4", chain(*(_act(*each, random) for each in actions)))
            for number, (verb, noun) in enumerate(actions, start=1):
                end = number * (RUN_UP + ACTING)
                times = f"{(end - ACTING) / RATE:.3f}", f"{end / RATE:.3f}"
                rows.append((name, *times, f"{verb} {noun}", verb, noun))
        write_csv(root / f"{split}.csv", rows)


def _act(verb: str, noun: str, random: np.random.Generator) -> Iterator[Pixels]:
    change = 0.5 if verb == "burst" else -0.5  # pixels in a frame
    radii = random.uniform(9, 14) + change * (np.arange(RUN_UP + ACTING) - RUN_UP / 2)
    radii[RUN_UP:] += (verb == "burst") * 4 * np.arange(1, ACTING + 1)
    return _draw(noun, radii, np.r_[np.ones(RUN_UP), np.linspace(0.8, 0, ACTING)], random)


def _draw(
    shape: str, radii: Field, opacity: Field, random: np.random.Generator
) -> Iterator[Pixels]:
    rows, columns = np.mgrid[:SIDE, :SIDE]
    ground = random.uniform(30, 100, 3) + random.normal(0, 4, (SIDE, SIDE, 1))
    colour, turn = random.uniform(170, 255, 3), random.uniform(0, 2 * np.pi)
    start, end = random.uniform(SIDE / 3, 2 * SIDE / 3, (2, 2))
    path = np.linspace(start, end, len(radii))
    for frame, ((y, x), radius) in enumerate(zip(path, radii, strict=True)):
        points = (columns - x + 1j * (rows - y)) * np.exp(1j * (turn + frame / 20)) / radius
        cover = (0.5 - radius * SHAPES[shape](points.real, points.imag)).clip(0, 1)[..., None]
        yield (ground + opacity[frame] * cover * (colour - ground)).clip(0, 255).astype(np.uint8)


def _write(path: Path, pictures: Iterator[Pixels]) -> None:
    write_video(path, pictures, RATE, options={"crf": "18", "g": "24"})
