import numpy as np
import pytest

from spotting.annotations.vocabulary import Vocabulary
from spotting.scoring.labels import Labels, evaluate
from tests.scenes import region

HEADS = {"action": tuple("abcdefg"), "verb": ("x", "y")}
KNOWN = Vocabulary(HEADS, 1, {"verb": (0, 0, 0, 1, 1, 1, 1)}, {"tail": {"action": (5, 6)}})
FALLING = np.array([[7, 6, 5, 4, 3, 2, 1]], np.float32) / 28


def labels(truths):
    regions = [region(0, 1, labels=(n, -1 if n < 0 else int(n > 2))) for n in truths]
    return Labels(KNOWN, regions, FALLING.repeat(len(truths), 0))


def test_scores_worked_by_hand():
    metrics = evaluate(labels([0, 0, 0, 4, 5, -1])).metrics
    expected = {"top1": 3 / 5, "top5": 4 / 5, "mean_top1": 1 / 3, "mean_top1_all": 1 / 7}
    expected |= {"recall5": 2 / 3, "recall5_tail": 0, "majority_top1": 3 / 5, "verb_top1": 3 / 5}
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)


def test_a_verb_without_a_classifier_sums_its_actions():
    assert labels([0]).scores["verb"][0].tolist() == pytest.approx([18 / 28, 10 / 28])
    assert [guess.label for guess in labels([0]).top(2)[0]] == ["a", "b"]


def test_equal_scores_are_not_all_hits():
    even = Labels(KNOWN, labels(range(7)).regions, np.ones((7, 7), np.float32))
    assert [evaluate(even).metrics[key] for key in ("top1", "top5")] == [1 / 7, 5 / 7]


def test_nothing_is_scored_without_labels():
    assert evaluate(labels([-1])).metrics == evaluate(labels([])).metrics == {}
