import json

import numpy as np
import pytest

from spotting.annotations.truth import read_truth
from spotting.scoring.evaluation import ScoreSettings
from spotting.scoring.figures import measure
from spotting.scoring.files import read_predictions
from spotting.scoring.pairing import pair_with_truth
from tests.scoring.games import CLASSES, random_games, score
from tests.scoring.runs import noisy_split


@pytest.mark.parametrize("metric", ["frames", "tight"])
def test_counting_a_video_again_equals_listing_it_again(tmp_path, metric):
    team = metric != "frames"
    if team:
        random_games(tmp_path, 0, 60)
    else:
        noisy_split(tmp_path, predictions="found")
    truth = read_truth(tmp_path / "truth").with_classes(CLASSES)
    pairs = pair_with_truth(read_predictions(tmp_path / "found"), truth, "")[:4]
    settings, repeats = ScoreSettings(metric, (0, 2), 2), np.array([2, 0, 1, 3])
    listed = measure(settings, [pairs[n] for n in np.arange(4).repeat(repeats)], team=team)
    resampled = measure(settings, pairs, team=team).resampled
    assert len(resampled) == 2
    for key, figure in resampled.items():
        assert 0 < figure(repeats) == pytest.approx(listed.means[key])


def videos(file, numbers):
    events = [{"frame": 5, "label": "hit", "score": 0.9}]
    file.write_text(json.dumps([{"video": str(n), "events": events} for n in numbers]))
    return file


def test_intervals_are_seeded_and_as_wide_as_a_binomials(tmp_path):
    files = videos(tmp_path / "truth.json", range(100)), videos(tmp_path / "a.json", range(50))

    def interval(*options):
        scores = score(*files, tmp_path, "tolerances=[1]", "bootstrap=1000", *options)
        return scores["intervals"]["mAP@1"]

    assert interval() == pytest.approx([0.402, 0.598], abs=0.015)
    assert interval("confidence=0.68") == pytest.approx([0.45, 0.55], abs=0.015)
    few = "bootstrap=5"
    assert interval(few) == interval(few) != interval(few, "seed=1")


def test_a_gain_is_measured_on_shared_draws(tmp_path):
    truth = videos(tmp_path / "truth.json", range(100))
    better = videos(tmp_path / "a.json", range(56))
    worse = videos(tmp_path / "b.json", reversed(range(50)))
    scores = score(truth, better, tmp_path, "tolerances=[1]", "bootstrap=500", f"baseline={worse}")
    assert scores["gain"]["mAP@1"] == pytest.approx(0.06)
    low, high = scores["gain_intervals"]["mAP@1"]
    assert 0 < low < 0.06 < high < 0.13 and scores["intervals"]["mAP@1"][0] < 0.5
