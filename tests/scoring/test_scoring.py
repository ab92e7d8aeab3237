import numpy as np
import pytest

from spotting.scoring.detections import Detections, Truth
from spotting.scoring.frames import average_precisions, best_threshold
from spotting.scoring.suppression import suppress


def found(*rows):
    positions, scores = zip(*rows, strict=True)
    return Detections(np.array(positions), np.zeros(len(rows), int), np.array(scores))


def truth(*positions):
    return Truth(np.array(positions, int), np.zeros(len(positions), int))


def precision(events, detections, tolerance):
    return average_precisions([(events, detections)], "ab", tolerance)


def test_average_precision_by_hand():
    detections = found((10, 0.9), (50, 0.8), (21, 0.7))
    assert precision(truth(10, 20, 30), detections, 1) == {"a": pytest.approx(5 / 9)}
    assert precision(truth(10, 20, 30), detections, 0) == {"a": pytest.approx(1 / 3)}


def test_an_event_is_matched_once_and_the_first_listed_wins_a_tie():
    assert precision(truth(10, 10), found((10, 0.9), (11, 0.8)), 1) == {"a": 0.5}
    assert precision(truth(9, 11), found((10, 0.9), (12, 0.8)), 1) == {"a": 1}
    assert precision(truth(11, 9), found((10, 0.9), (12, 0.8)), 1) == {"a": 0.5}


def test_the_threshold_separates_hits_from_false_alarms():
    detections = found((10, 0.9), (20, 0.6), (40, 0.2), (50, 0.1))
    assert best_threshold([(truth(10, 20), detections)], 1) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("rule", "window", "kept"),
    [
        ("none", 1, {0: 0.9, 1: 0.8, 2: 0.7}),
        ("local", 1, {0: 0.9}),
        ("greedy", 1, {0: 0.9, 2: 0.7}),
        ("soft", 1, {0: 0.9, 1: 0.8, 2: 0.7}),
        ("soft", 2, {0: 0.9, 1: 0.8 / 16, 2: 0.7}),
    ],
)
def test_the_rules_by_hand(rule, window, kept):
    result = suppress(found((0, 0.9), (1, 0.8), (2, 0.7)), rule, window)
    assert dict(zip(result.positions.tolist(), result.scores, strict=True)) == pytest.approx(kept)


def slowly(scores, rule, window):
    if rule == "local":
        return {
            at: score
            for at, score in scores.items()
            if all(other <= score for near, other in scores.items() if abs(near - at) <= window)
        }
    kept = {}
    while scores and max(scores.values()) >= 0.01:
        best = max(scores, key=scores.get)
        kept[best] = scores.pop(best)
        for at in scores:
            if abs(at - best) <= window:
                scores[at] *= ((at - best) / window) ** 2 if rule == "soft" else 0
    return kept


@pytest.mark.parametrize("rule", ["local", "greedy", "soft"])
@pytest.mark.parametrize("window", [1, 3, 50])
def test_the_rules_match_their_definitions_class_by_class(rule, window):
    scores = (np.random.default_rng(window).random((40, 4)) ** 4).round(1).astype(np.float32)
    detections = Detections.from_scores(scores)

    def of_class(some, label):
        positions, _, values = some.select(some.labels == label)
        return dict(zip(positions.tolist(), values.tolist(), strict=True))

    for label in range(3):
        expected = slowly(of_class(detections, label), rule, window)
        assert of_class(suppress(detections, rule, window), label) == pytest.approx(expected)
