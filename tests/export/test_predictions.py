import json
from dataclasses import replace
from fractions import Fraction
from zipfile import ZipFile

import numpy as np
import pytest

from spotting.annotations.soccernet import official_games
from spotting.cli.main import run
from spotting.export.predictions import write_predictions
from spotting.files import read_json
from spotting.sampling.timeline import Sampling
from spotting.scoring.evaluation import ScoreSettings, evaluate
from spotting.scoring.prediction import Decision, Prediction
from spotting.video import Clock
from tests.cli.commands import failure, load
from tests.scoring.games import (
    CLASSES,
    GAMES,
    OWN_CLASSES,
    assert_agree,
    official,
    random_games,
    score,
)
from tests.scoring.runs import STRIDE, noisy_split


def export(form, predictions, output, *options):
    run("export", [f"format={form}", f"predictions={predictions}", f"output={output}", *options])
    return output


def test_a_submission_gets_the_runs_own_figure_from_the_official_scorer(tmp_path):
    tracks, predictions = noisy_split(tmp_path, games=GAMES)
    write_predictions(tmp_path / "run", predictions[:4])
    submission = export("soccernet", tmp_path / "run", tmp_path / "submission.zip")
    with ZipFile(submission) as archive:
        names = [f"{game}/results_spotting.json" for game in official_games("v2", "test")]
        assert archive.namelist() == sorted(names)
    theirs = official(tmp_path / "truth", submission, "tight", CLASSES)
    for found in (submission, tmp_path / "run"):
        ours = score(tmp_path / "truth", found, tmp_path, *OWN_CLASSES, "metric=tight")
        assert_agree(ours, theirs)
    predictions[4:] = [replace(p, scores=0 * p.scores) for p in predictions[4:]]
    own = evaluate(ScoreSettings("tight", (1,), 2), tracks, predictions).metrics["mAP"]
    assert 0 < own == pytest.approx(theirs["a_mAP"])


def test_of_two_events_in_a_bin_the_stronger_is_submitted_last(tmp_path):
    scores = np.zeros((40, 2), np.float32)
    scores[28:30, 1] = 0.75, 0.25  # at 25 bins a second, both are in bin 28
    timeline = Sampling().timeline(Clock.steady(40, 25))
    found = Prediction(f"{GAMES[0]}/2_224p", ("Goal",), timeline, Decision("none", 0, 0), scores)
    write_predictions(tmp_path / "run", [found])
    with ZipFile(export("soccernet", tmp_path / "run", tmp_path) / "submission.zip") as archive:
        weak, strong = json.loads(archive.read(f"{GAMES[0]}/results_spotting.json"))["predictions"]
    assert weak["position"] == "1160"
    assert strong == {
        "gameTime": "2 - 00:01",
        "label": "Goal",
        "position": "1120",
        "half": "2",
        "confidence": "0.75",
    }


def test_results_keep_their_order_and_sides(tmp_path):
    truth, found = random_games(tmp_path, 0, 30)
    options = *OWN_CLASSES, "metric=at1", "team=true"
    again = export("soccernet", found, tmp_path / "again.zip")
    assert score(truth, again, tmp_path, *options) == score(truth, found, tmp_path, *options)


@pytest.mark.slow
def test_the_official_scorer_takes_a_whole_split_with_games_missing(reference, tmp_path):
    with ZipFile(reference / "predictions/netvlad_soccernet_v2_test.zip") as archive:
        archive.extractall(tmp_path / "some", archive.namelist()[:60])
    submission = export("soccernet", tmp_path / "some", tmp_path / "submission.zip")
    labels = reference / "labels/soccernet_v2_test.zip"
    ours = score(labels, tmp_path / "some", tmp_path, "dataset=soccernet", "metric=tight")
    assert_agree(ours, official(labels, submission, "tight", split="test"))


def test_osl_predictions_count_sampled_frames_and_score_the_same(tmp_path):
    _, (first, *_) = noisy_split(tmp_path)
    file = export("osl", tmp_path / "run", tmp_path / "osl.json", "head=ball")
    sample = load(file)["data"][0]
    assert sample["inputs"] == [{"type": "video", "path": first.name, "fps": 25 / STRIDE}]
    found = {
        (e["label"], e["frame"] * STRIDE, e["position_ms"], e["confidence"])
        for e in sample["events"]
    }
    spots = first.spots(first.suppressed)
    assert found == {(s.label, s.frame, s.frame * 40, s.score) for s in spots}
    assert sample["events"][0]["head"] == "ball"
    truth, options = tmp_path / "truth", (*OWN_CLASSES, "metric=tight")
    assert score(truth, file, tmp_path, *options) == score(
        truth, tmp_path / "run", tmp_path, *options
    )


def test_an_osl_interval_counts_from_its_start(tmp_path):
    timeline = Sampling(2).timeline(Clock.steady(500, 25), (Fraction(10), Fraction(12)))
    scores = np.zeros((25, 2), np.float32)
    scores[5, 1] = 0.5
    found = Prediction("a.interval-01-1", ("hit",), timeline, Decision("none", 0, 0), scores)
    write_predictions(tmp_path / "run", [found])
    file = export("osl", tmp_path / "run", tmp_path / "osl.json")
    (event,) = load(file)["data"][0]["events"]
    assert (event["frame"], event["position_ms"]) == (5, 400)

    sample = {
        "inputs": [{"path": "a.mp4"}],
        "events": [{"label": "hit", "position_ms": 10_400}],
        "intervals": [{"start_time_ms": 10_000, "end_time_ms": 12_000, "period": 1}],
    }
    (truth := tmp_path / "truth.json").write_text(json.dumps({"labels": ["hit"], "data": [sample]}))
    for source in (file, tmp_path / "run"):
        assert score(truth, source, tmp_path)["mAP@0"] == 1
        assert score(truth, source, tmp_path, "metric=at1", "grid=25")["average_mAP"] == 1


def test_e2e_spots_three_files(tmp_path):
    _, (first, *_) = noisy_split(tmp_path)
    out = export("e2e", tmp_path / "run", tmp_path / "out", "split=val")
    scores = read_json(out / "pred-val.0.score.json.gz")[first.name]
    assert scores == first.scores.tolist()
    every = [
        {"frame": frame, "label": CLASSES[number], "score": value}
        for frame, row in enumerate(scores)
        for number, value in enumerate(row[1:])
        if value >= 0.01
    ]
    shell = {"video": first.name, "fps": 25 / STRIDE}
    shell["sampled_from"] = load(tmp_path / "run/predictions.json")[0]["sampling"]
    assert read_json(out / "pred-val.0.recall.json.gz")[0] == shell | {"events": every}
    best = [event for event in every if event["score"] == max(scores[event["frame"]])]
    assert best and load(out / "pred-val.0.json")[0] == shell | {"events": best}

    thinned = load(export("e2e", tmp_path / "run", tmp_path / "one.json", "nms=soft", "window=3"))
    assert [event["score"] for event in thinned[0]["events"]] == first.suppressed.scores.tolist()


def test_exported_frames_are_evenly_spaced_where_the_video_is_too_slow(tmp_path):
    timeline = Sampling(rates=(10,)).timeline(Clock.steady(3, 5))
    scores = np.array([[1, 0], [1, 0], [0.25, 0.75]], np.float32)
    found = Prediction("slow", ("hit",), timeline, Decision("none", 0, 0), scores)
    write_predictions(tmp_path / "run", [found])
    out = export("e2e", tmp_path / "run", tmp_path / "out")
    (video,) = read_json(out / "pred-test.0.recall.json.gz")
    assert (video["fps"], [event["frame"] for event in video["events"]]) == (10, [4])
    assert len(read_json(out / "pred-test.0.score.json.gz")["slow"]) == 6


@pytest.mark.parametrize("names", [["../../a/1"], ["/a/b/1"], ["rally"], ["a/1", "a/1_720p"]])
def test_a_submission_takes_only_halves_of_games(tmp_path, names):
    file = tmp_path / "found.json"
    file.write_text(json.dumps([{"video": name, "fps": 25, "events": []} for name in names]))
    options = "format=soccernet", f"predictions={file}", f"output={tmp_path}/out"
    assert repr(names[-1]) in failure("export", *options)
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("form", ["e2e", "osl", "soccernet"])
def test_nothing_is_overwritten(tmp_path, form):
    noisy_split(tmp_path, games=GAMES[:1])
    out = export(form, tmp_path / "run", tmp_path / "out")
    kept, *others = sorted(out.iterdir())
    kept.write_text("mine")
    for file in others:
        file.unlink()
    options = f"format={form}", f"output={out}"
    assert "overwrite" in failure("export", *options, f"predictions={tmp_path}/run")
    assert [file.read_text() for file in out.iterdir()] == ["mine"]
    assert "predictions=" in failure("export", *options)
