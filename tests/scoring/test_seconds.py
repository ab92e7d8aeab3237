import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from spotting.annotations.soccernet import official_games
from spotting.scoring.seconds import Marks, Matches
from tests.cli.commands import failure, load
from tests.scoring.games import (
    CLASSES,
    GAMES,
    OWN_CLASSES,
    assert_agree,
    label,
    official,
    random_games,
    result,
    score,
    write,
    write_game,
)


def average(events, found, metric, grid, classes=1):
    """`events` are bins, and `found` maps bins to scores."""

    def marks(values):
        middles = (np.array(list(values)) * 1000 + 500) // grid
        return Marks(middles, np.zeros(len(values), int), np.array(list(values.values()), float))

    return Matches([(marks(dict.fromkeys(events, 1)), marks(found))], classes, metric, grid).mean()


def test_average_map_by_hand():
    tight = [average([100], {100 + away: 0.5}, "tight", 2) for away in range(7)]
    assert tight == pytest.approx([1, 1, 0.875, 0.625, 0.375, 0.125, 0])
    assert [average([100], {100 + away: 0.5}, "at1", 25) for away in (12, 13)] == [1, 0]
    assert average([100, 110], {105: 0.9, 92: 0.5}, "at1", 25) == pytest.approx(6 / 11)
    assert average([100], {100: 0}, "at1", 25, classes=2) == 0.5
    assert average([100], {100: -0.1}, "at1", 25) == 0


@pytest.mark.parametrize(
    ("seed", "metric", "grid", "seconds"),
    [
        (0, "tight", 2, 60),
        (1, "at1", 25, 20),
        (2, "loose", 2, 600),
        (3, "at3", 5, 100),
        *(
            pytest.param(seed, metric, grid, seconds, marks=pytest.mark.slow)
            for seed, seconds in ((4, 10), (5, 40), (6, 300))
            for metric in ("tight", "loose", "at1")
            for grid in (2, 25)
        ),
    ],
)
def test_random_games_score_as_officially(tmp_path, seed, metric, grid, seconds):
    files = random_games(tmp_path, seed, seconds)
    ours = score(*files, tmp_path, *OWN_CLASSES, f"metric={metric}", f"grid={grid}")
    assert ours["average_mAP"] > 0
    assert_agree(ours, official(*files, metric, CLASSES, grid))


def test_team_map_weighs_the_official_scores_of_the_sides(tmp_path):
    truth, found = random_games(tmp_path, 7, 20)
    ours = score(truth, found, tmp_path, *OWN_CLASSES, "metric=at1", "grid=25", "team=true")
    bins = set()
    for game in GAMES:
        labels = load(truth / game / "Labels-v2.json")["annotations"]
        results = load(found / game / "results_spotting.json")["predictions"]
        for event in (*labels, *results):
            event["label"] += f"-{event['team']}"
        for event in labels:
            minutes, seconds = map(int, event["gameTime"][4:].split(":"))
            time = int(event.get("position", 60_000 * minutes + 1000 * seconds)) / 1000
            bins.add((event["label"], game, event["gameTime"][0], min(int(25 * time), 179_999)))
        write_game(tmp_path, labels, results, game)
    sides = [f"{name}-{side}" for name in CLASSES for side in ("left", "right")]
    precisions = np.reshape(official(truth, found, "at1", sides, 25)["a_mAP_per_class"], (-1, 2))
    totals = Counter(name for name, *_ in bins)
    counts = np.reshape([totals[side] for side in sides], (-1, 2))
    expected = (precisions * counts).sum(1) / counts.sum(1).clip(min=1)
    assert list(ours["per_class"]["team_mAP"].values()) == pytest.approx(expected, abs=1e-9)
    assert 0 < ours["team_mAP"] == pytest.approx(expected.mean())


@pytest.fixture
def netvlad(reference):
    labels = reference / "labels/soccernet_v2_test.zip"
    return labels, reference / "predictions/netvlad_soccernet_v2_test.zip"


@pytest.mark.parametrize(
    ("metric", "percent"),
    [("loose", [29.6818, 32.4076, 21.9337]), ("tight", [4.0950, 4.2950, 6.7457])],
)
def test_netvlad_gets_its_known_scores(netvlad, tmp_path, metric, percent):
    ours = score(*netvlad, tmp_path, "dataset=soccernet", f"metric={metric}")
    figures = [100 * ours[f"average_mAP{subset}"] for subset in ("", "_visible", "_unshown")]
    assert figures == pytest.approx(percent, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["loose", "tight", "at1"])
def test_netvlad_scores_as_officially(netvlad, tmp_path, metric):
    ours = score(*netvlad, tmp_path, "dataset=soccernet", f"metric={metric}")
    assert_agree(ours, official(*netvlad, metric, split="test"))


def test_real_ball_labels_in_osl_json_score_as_officially(reference, tmp_path):
    file, random = reference / "labels/osl/ball_test.json", np.random.default_rng(0)
    content = load(file)
    for sample in content["data"]:
        game = sample["inputs"][0]["path"].rpartition("/")[0]
        events = [(int(event["position_ms"]), event["label"]) for event in sample["events"]]
        results = [
            result(max(0, at + int(random.normal(0, 400))), random.random(), name)
            for at, name in events * 2
        ]
        write_game(tmp_path, [label(*event) for event in events], results, game)
    ours = score(file, tmp_path / "found", tmp_path, "dataset=soccernet_ball", "metric=at1")
    classes = content["labels"]["ball_action"]["labels"]
    assert_agree(ours, official(tmp_path / "truth", tmp_path / "found", "at1", classes, 25))


def test_zips_folders_and_single_files_agree(tmp_path):
    truth, found = write_game(tmp_path, [label(1000), label(9000)], [result(1000, 0.9)])
    zips = [shutil.make_archive(folder, "zip", folder) for folder in (truth, found)]
    games = truth / GAMES[0], found / GAMES[0]
    files = games[0] / "Labels-v2.json", games[1] / "results_spotting.json"
    for pair in ((truth, found), zips, games, files, (files[0], zips[1])):
        ours = score(*pair, tmp_path, *OWN_CLASSES, "metric=tight")
        assert ours["average_mAP"] == pytest.approx(6 / 11 / 4)


def test_a_game_without_a_file_counts_as_missed(tmp_path, capsys):
    truth, found = write_game(tmp_path, [label(1000)], [result(1000, 0.9)])
    write(truth, GAMES[1], "Labels-v2.json", {"annotations": [label(1000)]})
    ours = score(truth, found, tmp_path, *OWN_CLASSES, "metric=tight")
    assert ours["per_class"]["average_mAP"]["PASS"] == pytest.approx(6 / 11)
    assert "missed" in capsys.readouterr().err


def test_results_are_suppressed_on_the_grid_and_side_by_side(tmp_path):
    results = [result(1000, 0.9, team="right"), result(1500, 0.8, team="right")]
    results.append(result(2000, 0.7, team="left"))
    files = write_game(tmp_path, [label(2500)], results)
    options = *OWN_CLASSES, "metric=at1"
    assert score(*files, tmp_path, *options)["average_mAP"] == pytest.approx(1 / 3 / 4)
    assert score(*files, tmp_path, *options, "nms=local")["average_mAP"] == pytest.approx(1 / 8)


def test_nothing_that_changes_the_score_is_guessed(tmp_path):
    truth, found = write_game(tmp_path, [label(1000)], [result(1000, 0.9)])
    files = f"truth={truth}", f"predictions={found}"
    assert "grid" in failure("score", *files, "metric=tight")
    assert "list of classes" in failure("score", *files, "metric=tight", "grid=2")
    assert "no frames" in failure("score", *files)
    assert "left or right" in failure("score", *files, *OWN_CLASSES, "metric=at1", "team=true")
    assert "in seconds" in failure("score", *files, "team=true")
    assert "no Labels-ball.json" in failure("score", *files, "dataset=soccernet_ball")

    write(truth, official_games("v2", "train")[0], "Labels-v2.json", {"annotations": [label(0)]})
    assert "split=NAME" in failure("score", *files, *OWN_CLASSES, "metric=tight")
    ours = score(truth, found, tmp_path, *OWN_CLASSES, "metric=tight", "split=test")
    assert ours["per_class"]["average_mAP"]["PASS"] == 1


def test_damaged_files_are_named(tmp_path):
    truth, found = write_game(tmp_path, [label(1000)], [result(1000, "high")])
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    for path in (found, truth, tmp_path / "cut.zip", tmp_path / "none.zip"):
        assert str(path) in failure("score", f"truth={truth}", f"predictions={path}")


def test_scoring_does_not_wait_for_torch():
    code = "import sys, spotting.cli.tune, spotting.cli.export; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
