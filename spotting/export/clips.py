"""A short video around each event."""

import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from spotting.export.predictions import clock_time, inside
from spotting.scoring.prediction import Prediction
from spotting.video import Footage
from spotting.video.clock import Integers
from spotting.video.file import CAREFUL
from spotting.video.picture import Pixels
from spotting.video.writing import write_video

CLIP_NAME = re.compile(r"\d+-\d\d-\d\d\.\d{3} .* [\d.]+s\.mp4")
ENCODING = {"preset": "veryfast", "crf": "20"}


def clip_folder(folder: Path, name: str) -> Path:
    return folder / "clips" / inside(name)


def write_clips(folder: Path, prediction: Prediction, footage: Footage, seconds: float) -> None:
    """Clips that are `seconds` long, with the event in the middle. Those that are there stay."""
    for event in prediction.events:
        label = re.sub(r"[^\w +-]", "_", event.label)[:40]
        name = f"{clock_time(event.seconds).replace(':', '-')} {label} {seconds:g}s.mp4"
        if not (file := clip_folder(folder, prediction.name) / name).exists():
            _cut(file, footage, Fraction(event.seconds), Fraction(seconds) / 2)


def _cut(file: Path, footage: Footage, middle: Fraction, reach: Fraction) -> None:
    clock = footage.clock
    start, last = clock.frame_at(max(Fraction(0), middle - reach)), clock.frame_at(middle + reach)
    stop, rate = min(len(clock), last + 1), clock.rate.limit_denominator(1001)
    steady = np.arange(start, stop)
    frames = steady if clock.is_steady else clock.frames_at_rate(float(rate), start, stop)
    partial = file.with_name(".partial.mp4")
    try:
        write_video(partial, _pictures(footage, frames), rate, options=ENCODING)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def _pictures(footage: Footage, frames: Integers) -> Iterator[Pixels]:
    """With square pixels, and with even sides, as H.264 needs them."""
    sides = footage.size.height, footage.size.height * footage.aspect
    height, width = (max(2, 2 * round(side / 2)) for side in sides)
    distinct, counts = np.unique(frames, return_counts=True)
    for picture, count in zip(footage.pictures(distinct), counts.tolist(), strict=True):
        if picture.shape[:2] != (height, width):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            scaled = frame.reformat(width, height, interpolation=CAREFUL)
            picture = scaled.to_ndarray().astype(np.uint8, copy=False)
        yield from [np.ascontiguousarray(picture)] * count
