"""Regions of videos that do not exist, and small data sets of ones that do."""

import numpy as np

from spotting.sampling.regions import Region
from spotting.sampling.scenes import Scene
from tests import numbered

TINY = ["device=cpu", "model.backbone=test_resnet", "model.pretrained=false"]
SIZE = (32, 48)


def scene(frames=250, spans=((0, 1, 0),), stride=1):
    """At 25 fps. `spans` are (start, end, class)."""
    table = np.array(spans, float)
    return Scene(
        numbered.imagined_track(frames, stride=stride), table[:, :2], table[:, 2:].astype(int)
    )


def region(start, end, within=None, span=None, labels=(0,), name="a"):
    return Region(name, within or scene(), start, end, span or (start, end), labels)


def clip_lists(root, lengths=(31, 20, 3, 12, 40, 9)):
    """The same clips under other names in each split, in two classes."""
    for number, length in enumerate(lengths):
        clip = numbered.video(root / f"train {number}.mp4", length, SIZE)
        for split in ("val", "test"):
            (root / f"{split} {number}.mp4").write_bytes(clip.read_bytes())
    for split in ("train", "val", "test"):
        lines = (f"{split} {number}.mp4,{number % 2}\n" for number in range(len(lengths)))
        (root / f"{split}.txt").write_text("".join(lines))
    return ["dataset=clips", f"dataset.root={root}"]


def segment_tables(root, size=SIZE):
    """In each split, 4 seconds with an action every half second from the start."""
    for split in ("train", "val", "test"):
        numbered.video(root / f"videos/{split}.mp4", 100, size)
        rows = [
            f"{split}{n},{split},{n / 2},{n / 2 + 0.4},{verb} {noun},{verb},{noun}\n"
            for n in range(8)
            for verb, noun in [(("cut", "put")[n % 2], ("egg", "pan", "cup")[n % 3])]
        ]
        (root / f"{split}.csv").write_text("id,video,start,end,label,verb,noun\n" + "".join(rows))
    return ["dataset=segments", f"dataset.root={root}"]


FEWSHOT = ["experiment=fewshot", "dataset.side=32", "dataset.crop=32", "clips.length=4"]
FRAMES = ["experiment=frames", "dataset.height=32", "dataset.width=32"]
ANTICIPATION = [
    *("experiment=anticipation", "dataset.side=32", "dataset.crop=32"),
    *("regions.gap=0.2", "regions.observe=1", "clips.length=4", "clips.rate=5"),
    *("model.head.layers=1", "model.head.width=16"),
]
