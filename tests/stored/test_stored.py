"""What a release wrote must open in every later one.

Each folder is a run that its version began on `write_data` and was stopped in, in the second epoch
of two. `expected.json` has that version's scores from it, and its losses had it gone on.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import spotting
from spotting.cli.main import run
from tests import numbered
from tests.cli.commands import load

RUNS = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json"))
SPOTTING = [folder for folder in RUNS if folder.name.endswith("spot")]


def write_data(stored, root):
    for split, length in {"train": 40, "val": 20, "test": 12}.items():
        numbered.folder(root / "frames" / split, length)
        (root / "frames" / split / "fps.txt").write_text("25")
        (write_events if stored.name.endswith("spot") else write_segments)(root, split, length)
    return root


def write_events(root, split, length):
    events = [{"frame": n, "label": "ab"[n % 2]} for n in range(0, length, 3)]
    listed = [{"video": split, "num_frames": length, "fps": 25, "events": events}]
    (root / f"{split}.json").write_text(json.dumps(listed))
    rows = (
        f"{split},{event['frame']},{event['label']},{['left', 'right'][number // 2 % 2]}\n"
        for number, event in enumerate(events)
    )
    (root / f"{split}.csv").write_text("video,frame,label,team\n" + "".join(rows))
    (root / "class.txt").write_text("a\nb\n")


def write_segments(root, split, length):
    rows = (
        f"frames/{split},{n / 25},{(n + 2) / 25},{verb} {noun},{verb},{noun}\n"
        for n in range(4, length, 2)
        for verb, noun in [(("cut", "put")[n // 2 % 2], ("egg", "pan", "cup")[n % 3])]
    )
    (root / f"{split}.csv").write_text("video,start,end,label,verb,noun\n" + "".join(rows))


def scores_of(stored, root):
    model = spotting.load(stored, device="cpu", trust=True)
    if stored.name.endswith("spot"):
        return model.predict(root / "frames/test").scores
    return model.predict(root / "test.csv").learned


def go_on(stored, root, folder):
    """Returns each epoch's loss."""
    shutil.copytree(stored, folder)
    joint = [f"joint.root={root}"] if "joint" in stored.name else []
    run("train", [f"resume={folder}", "trust=true", f"dataset.root={root}", *joint])
    rows = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [row["train_loss"] for row in rows]


@pytest.fixture
def root(stored, tmp_path):
    return write_data(stored, tmp_path / "data")


@pytest.mark.parametrize("stored", RUNS, ids=lambda folder: folder.name)
def test_its_checkpoint_gives_the_same_scores(stored, root):
    expected = load(stored / "expected.json")["scores"]
    np.testing.assert_allclose(scores_of(stored, root), expected, atol=1e-4)


@pytest.mark.parametrize("stored", RUNS, ids=lambda folder: folder.name)
def test_its_run_goes_on_as_it_would_have(stored, root, tmp_path):
    expected = load(stored / "expected.json")["losses"]
    assert go_on(stored, root, tmp_path / "run") == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("stored", SPOTTING, ids=lambda folder: folder.name)
def test_its_predictions_score_the_same(stored, root, tmp_path):
    given = [f"truth={root}/test.json", f"predictions={stored}/predictions.json"]
    run("score", [*given, f"output={tmp_path}/score.json"])
    assert load(tmp_path / "score.json")["mAP@1"] == load(stored / "expected.json")["mAP@1"]
