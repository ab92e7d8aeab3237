"""What a release wrote must open in every later one.

`format-1` is a run that version 0.1.0 began on `data_set` and was stopped in, after one epoch of
two. `expected.json` has that version's scores from it, and its losses had it gone on.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import spotting
from spotting.cli.main import run
from tests import numbered

STORED = Path(__file__).with_name("format-1")
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def data_set(tmp_path):
    root = tmp_path / "data"
    for split, length in {"train": 40, "val": 20, "test": 12}.items():
        numbered.folder(root / "frames" / split, length)
        events = [{"frame": n, "label": "ab"[n % 2]} for n in range(0, length, 3)]
        listed = [{"video": split, "num_frames": length, "fps": 25, "events": events}]
        (root / f"{split}.json").write_text(json.dumps(listed))
    (root / "class.txt").write_text("a\nb\n")
    return root


def test_its_checkpoint_gives_the_same_scores(data_set):
    result = spotting.load(STORED, device="cpu", trust=True).predict(data_set / "frames/test")
    np.testing.assert_allclose(result.scores, EXPECTED["scores"], atol=1e-4)


def test_its_run_goes_on_as_it_would_have(data_set, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "run")
    run("train", [f"resume={folder}", "trust=true", f"dataset.root={data_set}"])
    rows = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    assert [row["train_loss"] for row in rows] == pytest.approx(EXPECTED["losses"], rel=1e-3)


def test_its_predictions_score_the_same(data_set, tmp_path):
    given = [f"truth={data_set}/test.json", f"predictions={STORED}/predictions.json"]
    run("score", [*given, f"output={tmp_path}/score.json"])
    assert json.loads((tmp_path / "score.json").read_text())["mAP@1"] == EXPECTED["mAP@1"]
