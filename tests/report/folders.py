"""Folders of predictions with made-up scores, and reports on them."""

import json

import numpy as np

from spotting.cli.main import run
from spotting.export.predictions import write_predictions
from spotting.sampling.timeline import Timeline
from spotting.scoring.prediction import Decision, Prediction
from spotting.video import Clock


def prediction(name, peaks=(), *, clock=None, classes=("kick", "pass"), threshold=0.5, **sampling):
    """`peaks` are (sampled frame, class number, score)."""
    clock = clock or Clock.steady(100, 25)
    timeline = Timeline(clock, **{"start": 0, "stop": len(clock)} | sampling)
    scores = np.zeros((len(timeline.frames), 1 + len(classes)), np.float32)
    for position, label, score in peaks:
        scores[position, 1 + label] = score
    return Prediction(name, tuple(classes), timeline, Decision("none", 0, threshold), scores)


def write(folder, predictions, paths=None, edit=None):
    """`paths` say where each video was, and `edit` changes each video's entry."""
    write_predictions(folder, predictions)
    videos = json.loads((folder / "predictions.json").read_text(encoding="utf-8"))
    for video, path in zip(videos, paths or [None] * len(videos), strict=True):
        video.pop("path", None)
        video |= {"path": str(path)} if path else {}
        if edit:
            edit(video)
    (folder / "predictions.json").write_text(json.dumps(videos))
    return folder


def write_truth(file, videos):
    """`videos` gives each name its events, as (frame, class)."""
    listed = [
        {"video": name, "events": [{"frame": frame, "label": label} for frame, label in events]}
        for name, events in videos.items()
    ]
    file.write_text(json.dumps(listed))
    return file


def report(folder, *options):
    run("report", [f"predictions={folder}", *options])
    return folder / "report.html"
