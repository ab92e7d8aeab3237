"""How much the frame store moves a model's mAP, on golf's validation and test swings.

One comparison cannot tell: so few events turn on near ties that any change of the pixels moves mAP
by a point or two. So it is repeated, each time with other noise of one level in 255 on the frames.
"""

import argparse
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor

import spotting
from benchmarks.ours import BARE
from spotting.annotations import read_e2e
from spotting.cli.jobs import compose_job
from spotting.files import write_json
from spotting.scoring.evaluation import evaluate
from spotting.sources.base import Request
from spotting.sources.settings import DecodeSettings
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from spotting.spotter import Spotter

Metrics = dict[str, float]


class Dithered(Videos):
    def __init__(self, device: torch.device, settings: DecodeSettings, seed: int) -> None:
        super().__init__(device, settings)
        self._random = torch.Generator().manual_seed(seed)

    def read(self, requests: Iterable[Request], ahead: int | None = None) -> Iterator[Tensor]:
        for frames in super().read(requests, ahead):
            noise = torch.randint(-1, 2, frames.shape, generator=self._random, dtype=torch.int16)
            yield (frames + noise.to(frames.device)).clamp(0, 255).byte()


def trial(spotter: Spotter, golf: Path, seed: int, options: list[str]) -> dict[str, Metrics]:
    job = compose_job(*BARE, *options)
    tracks = [t for split in ("val.json", "test.json") for t in spotter.open(read_e2e(golf, split))]
    with (
        TemporaryDirectory() as folder,
        Dithered(spotter.device, job.source, seed) as videos,
        Store(videos, Path(folder), job.source.quality) as store,
    ):
        store.keep(tracks)
        return {
            name: evaluate(job.score, tracks, spotter.predict_tracks(tracks, source)).metrics
            for name, source in (("video", videos), ("store", store))
        }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.fidelity", description=__doc__)
    parser.add_argument("checkpoint", help="of a model that was trained on golf")
    parser.add_argument("options", nargs="*", help="of train.py, such as source.quality=95")
    parser.add_argument("--golf", type=Path, required=True, help="the swings, in E2E-Spot's layout")
    parser.add_argument("--output", type=Path, required=True, help="a JSON file")
    parser.add_argument("--trials", type=int, default=20)
    given = parser.parse_args()

    spotter = spotting.load(given.checkpoint)
    trials = [trial(spotter, given.golf, seed, given.options) for seed in range(given.trials)]
    write_json(given.output, trials, indent=2)
    for name in trials[0]["video"]:
        gaps = [100 * (each["store"][name] - each["video"][name]) for each in trials]
        error = statistics.stdev(gaps) / len(gaps) ** 0.5
        print(f"{name}: store less video is {statistics.mean(gaps):+.2f} ± {error:.2f} points")


if __name__ == "__main__":
    main()
