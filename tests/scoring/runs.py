"""What training leaves of a split, made from given scores and without a model."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from spotting.annotations import Entry, Event
from spotting.export.predictions import write_predictions
from spotting.sampling.columns import Columns
from spotting.sampling.tracks import place_events
from spotting.scoring.prediction import Decision, Prediction
from tests.numbered import imagined_track
from tests.scoring.games import CLASSES, GAMES, label, write

STRIDE = 12


def noisy_split(folder, decision=None, games=GAMES[:2], predictions="run"):
    """Write labels into `truth`, and predictions with a broad, ragged peak near each event."""
    random, tracks, found = np.random.default_rng(0), [], []
    for game in games:
        labels = []
        for half in (1, 2):
            track = imagined_track(6000, stride=STRIDE)
            scores = random.random((len(track), 1 + len(CLASSES))) ** 8 / 4
            events = []
            for time in sorted(random.integers(0, 240_000, 12).tolist()):
                number = random.integers(3)
                away = np.arange(len(track)) - time / 40 / STRIDE - random.normal(0, 1.5)
                peak = np.exp(-(away**2) / 18) * random.uniform(0.5, 1, len(track))
                scores[:, 1 + number] = np.maximum(scores[:, 1 + number], peak)
                labels.append(label(time, CLASSES[number], half))
                events.append(Event(CLASSES[number], Fraction(time, 1000)))
            scores[:, 0] = 0.5
            entry = Entry(f"{game}/{half}", track.footage.path, tuple(events))
            positions, numbers = place_events(entry, track.timeline, CLASSES)
            track = replace(
                track, name=entry.name, positions=positions, labels=numbers, entry=entry
            )
            chosen = decision or Decision("soft", 3, 0.5)
            tracks.append(track)
            found.append(
                Prediction.from_steps(track, Columns(CLASSES), chosen, scores.astype(np.float32))
            )
        write(folder / "truth", game, "Labels-v2.json", {"annotations": labels})
    write_predictions(folder / predictions, found)
    return tracks, found
