"""SoccerNet games with random labels and results, and the official scorer's verdict on them."""

import json

import numpy as np
import pytest

from spotting.annotations.soccernet import official_games
from spotting.cli.main import run
from tests.cli.commands import load

CLASSES = ("PASS", "DRIVE", "GOAL", "never true")
OWN_CLASSES = ["dataset=soccernet", f"dataset.classes=[{','.join(CLASSES)}]"]
GAMES = official_games("v2", "test")[:3]


def write(root, game, name, content):
    (root / game).mkdir(parents=True, exist_ok=True)
    (root / game / name).write_text(json.dumps(content))


def label(position, name="PASS", half=1, **fields):
    time = f"{half} - {position // 60_000:02}:{position // 1000 % 60:02}"
    fields = {"team": "left", "visibility": "visible"} | fields
    return {"gameTime": time, "label": name, "position": str(position), **fields}


def result(position, confidence, name="PASS", half=1, **fields):
    values = {"position": position, "half": half, "confidence": confidence}
    return {"label": name, **{key: str(value) for key, value in values.items()}, **fields}


def write_game(folder, labels, results, game=GAMES[0]):
    write(folder / "truth", game, "Labels-v2.json", {"annotations": labels})
    write(folder / "found", game, "results_spotting.json", {"predictions": results})
    return folder / "truth", folder / "found"


def random_games(folder, seed, seconds):
    """Crowded into so many seconds, with ties, shared bins, empty halves and odd scores."""
    random = np.random.default_rng(seed)

    def positions(most):
        times = random.integers(0, seconds * 25, random.integers(most // 2, most)) * 40
        return (times + 7_190_000 * (random.random(len(times)) < 0.1)).tolist()

    def pick(options):
        return options[random.integers(len(options))]

    for number, game in enumerate(GAMES):
        labels = [
            label(
                at,
                pick([*CLASSES[:3], "unknown"]),
                pick([1, 2]) if number else 1,
                visibility=pick(["visible", "not shown", "default"]),
                team=pick(["left", "left", "right"]),
            )
            for at in positions(60)
        ]
        del labels[0]["position"]
        results = [
            result(
                at,
                pick([random.random(), round(random.random(), 1), pick([-0.5, 0, 1, 1.5])]),
                pick([*CLASSES, "unknown"]),
                pick([1, 2]),
                team=pick(["left", "right"]),
            )
            for at in positions(300)
        ]
        write_game(folder, labels, results, game)
    return folder / "truth", folder / "found"


def official(truth, found, metric, classes=None, grid=2, split=None):
    """Without a split, the games are those of `truth`."""
    scorer = pytest.importorskip("SoccerNet.Evaluation.ActionSpotting")
    options = {"split": split} if split else {"dataset": None}
    if classes:
        options["EVENT_DICTIONARY"] = {name: number for number, name in enumerate(classes)}
    return scorer.evaluate(str(truth), str(found), metric=metric, framerate=grid, **options)


def score(truth, found, folder, *options):
    run("score", [f"truth={truth}", f"predictions={found}", f"output={folder}/s.json", *options])
    return load(folder / "s.json")


def assert_agree(ours, theirs):
    for subset in ("", "_visible", "_unshown"):
        key = f"average_mAP{subset}"
        assert ours[key] == pytest.approx(theirs[f"a_mAP{subset}"], abs=1e-9)
        per_class = list(ours["per_class"][key].values())
        assert per_class == pytest.approx(list(theirs[f"a_mAP_per_class{subset}"]), abs=1e-9)
