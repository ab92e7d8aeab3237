"""Videos like a football broadcast, made on the spot: a panning camera, players and a crowd."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from spotting.video.picture import Pixels
from spotting.video.writing import write_video


class Format(NamedTuple):
    height: int
    width: int
    rate: int
    kilobits: int
    tags: str = ""
    encoder: str = "x264"

    @property
    def name(self) -> str:
        return f"{self.width}x{self.height}-{self.rate}-{self.kilobits}k"


SD = Format(224, 398, 25, 550)
HD = Format(720, 1280, 25, 3000, "colormatrix=bt709")
X265 = Format(1080, 1920, 25, 4000, "colormatrix=bt709:log-level=none", "x265")
HEVC = X265._replace(kilobits=5000, tags=f"{X265.tags}:min-cu-size=16")  # coded as 1088 high
LOOP_SECONDS = 30


def broadcast(folder: Path, form: Format, seconds: int) -> Path:
    """With the encoder's defaults: keyframes up to 250 apart. Long videos loop a short one."""
    short, path = folder / f"{form.name}.mp4", folder / f"{form.name}-{seconds}s.mp4"
    if not short.exists():
        options = {"b": f"{form.kilobits}k", f"{form.encoder}-params": form.tags}
        write_video(short, _pictures(form), form.rate, codec=f"lib{form.encoder}", options=options)
    if not path.exists():
        _loop(short, path, seconds * form.rate)
    return path


def data_set(root: Path, videos: list[Path], length: int) -> Path:
    """A training split in E2E-Spot's layout, with SoccerNet's count of classes and of events."""
    (root / "videos").mkdir(parents=True, exist_ok=True)
    listed = []
    for number, video in enumerate(videos):
        link = root / "videos" / f"{number}{video.suffix}"
        link.unlink(missing_ok=True)
        link.symlink_to(video.absolute())
        events = [{"frame": n, "label": f"class {n % 17}"} for n in range(20, length, 600)]
        listed.append({"video": str(number), "events": events})
    (root / "train.json").write_text(json.dumps(listed))
    (root / "class.txt").write_text("".join(f"class {n}\n" for n in range(17)))
    return root


def _pictures(form: Format) -> Iterator[Pixels]:
    random, height, width = np.random.default_rng(0), form.height, form.width
    grain = random.normal(0, 1, (height // 2, width, 3)).repeat(2, 0).repeat(2, 1)
    crowd = np.arange(height)[:, None, None] < height // 4
    stripes = 8 * np.sign(np.sin(np.arange(2 * width) * 24 / width))[:, None]
    scene = np.where(crowd, 100 + 30 * grain, (70, 130, 60) + stripes + 5 * grain)
    stadium = scene.clip(0, 255).astype(np.uint8)
    shirts, phases = random.integers(0, 256, (22, 3)), random.uniform(0, 99, (22, 2))
    for frame in range(LOOP_SECONDS * form.rate):
        seconds = frame / form.rate
        left = int(width / 2 * (1 + np.sin(seconds / 3)))
        picture = stadium[:, left : left + width].copy()
        places = (0.5 + 0.4 * np.sin(phases + seconds * (0.1 + phases / 300))) * (height, width)
        for shirt, (y, x) in zip(shirts, places.astype(int), strict=True):
            picture[y : y + height // 12, x : x + height // 36] = shirt
        yield picture


def _loop(short: Path, path: Path, frames: int) -> None:
    with av.open(str(short)) as source, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        turn = len(packets) * packets[0].duration
        for number in range(frames):
            original, shift = packets[number % len(packets)], number // len(packets) * turn
            packet = av.Packet(bytes(original))
            packet.stream, packet.time_base = stream, original.time_base
            packet.pts, packet.dts = original.pts + shift, original.dts + shift
            packet.duration, packet.is_keyframe = original.duration, original.is_keyframe
            output.mux_one(packet)
