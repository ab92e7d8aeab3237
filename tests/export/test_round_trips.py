"""Predictions score the same as a folder, as candidates and as any export."""

import json

import pytest

from spotting.cli.main import run
from spotting.files import read_json
from spotting.scoring.files import read_predictions
from tests import numbered
from tests.cli.commands import failure, load
from tests.export.test_predictions import export
from tests.spotters import save

FRAMES = (0, 7, 23, 31, 44, 58, 71, 86, 99)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return save(tmp_path_factory.mktemp("model") / "a.pt", heads={"team": ["left", "right"]})


@pytest.fixture
def predict(checkpoint, tmp_path):
    def predicted(source, *options, output="out"):
        given = f"checkpoint={checkpoint}", f"input={source}", f"output={tmp_path / output}"
        run("infer", [*given, "device=cpu", *options])
        return tmp_path / output

    return predicted


def table(folder, column="frame", frames=FRAMES, rate=1):
    rows = (f"a,{n / rate if rate != 1 else n},{'ab'[n % 2]}\n" for n in frames)
    (folder / "truth.csv").write_text(f"video,{column},label\n" + "".join(rows))
    return folder / "truth.csv"


def score(truth, found, *options):
    file = truth.with_name("score.json")
    run("score", [f"truth={truth}", f"predictions={found}", f"output={file}", *options])
    return load(file)["per_class"]


@pytest.mark.parametrize("span", [(), ("start=0.5", "end=1.3")])
@pytest.mark.parametrize(("rate", "column"), [(25, "frame"), (60, "time"), (30, "time")])
def test_exports_score_as_their_source_does(predict, tmp_path, rate, column, span):
    out = predict(numbered.video(tmp_path / "a.mp4", 100, (32, 48), rate=rate), *span)
    truth = table(tmp_path, column, rate=rate if column == "time" else 1)
    own = score(truth, out)
    assert any(own["mAP@1"].values())
    for form in ("osl", "e2e"):
        assert (
            score(truth, export(form, out / "predictions.json", tmp_path / f"{form}.json")) == own
        )


@pytest.mark.parametrize("form", ["osl", "e2e"])
def test_exports_keep_the_team(predict, tmp_path, form):
    out = predict(numbered.video(tmp_path / "a.mp4", 40, (32, 48)))
    found = export(form, out / "predictions.json", tmp_path / "found.json")
    (own,), (exported,) = read_predictions(out), read_predictions(found)
    assert sorted(exported.sides) == sorted(own.sides) and min(own.sides) >= 0


def test_exported_predictions_fit_exported_annotations_without_a_rate(predict, tmp_path):
    out = predict(numbered.folder(tmp_path / "frames/a", 100))
    (tmp_path / "test.json").write_text(
        json.dumps([{"video": "a", "events": [{"frame": n, "label": "a"} for n in FRAMES]}])
    )
    data = ["dataset=e2e", f"dataset.root={tmp_path}", "dataset.stride=2"]
    data += ["dataset.splits.train=null", "dataset.splits.val=null"]
    run("export", ["format=e2e", *data, f"output={tmp_path}/sampled"])
    found = export("e2e", out / "predictions.json", tmp_path / "e2e.json")
    own = score(tmp_path / "test.json", out)
    assert (
        own == score(tmp_path / "test.json", found) == score(tmp_path / "sampled/test.json", found)
    )
    message = failure("score", f"truth={table(tmp_path, 'time')}", f"predictions={out}")
    assert "predict again" in message


def test_a_range_is_exported_from_the_start_of_the_file(predict, tmp_path):
    out = predict(numbered.video(tmp_path / "a.mp4", 100, (32, 48)), "start=2", "end=3")
    frames = sorted(event["frame"] for event in load(out / "predictions.json")[0]["events"])
    events = load(export("osl", out, tmp_path / "osl.json"))["data"][0]["events"]
    assert sorted((e["frame"], e["position_ms"]) for e in events) == [
        (n / 2, n * 40) for n in frames
    ]
    rows = read_json(export("e2e", out, tmp_path / "e2e") / "pred-test.0.score.json.gz")["a"]
    assert rows[:25] == [[1, 0, 0]] * 25 and len(rows) == 38


def test_events_outside_a_range_are_missed(predict, tmp_path, capsys):
    video = numbered.video(tmp_path / "a.mp4", 100, (32, 48))
    out = predict(video, "start=2", "end=2.4", "events.nms=none")
    assert score(table(tmp_path, frames=(0, 99)), out)["mAP@4"] == {"a": 0, "b": 0}
    assert "outside the predicted range" in capsys.readouterr().err
    run(
        "report", [f"predictions={out}", f"truth={tmp_path}/truth.csv", f"output={tmp_path}/r.html"]
    )


def test_candidates_with_a_team_are_suppressed_as_inference_does(predict, tmp_path):
    out = predict(numbered.video(tmp_path / "a.mp4", 100, (32, 48)), "events.nms=greedy")
    (video,) = read_json(out / "candidates.json.gz")
    for event in video["events"]:
        event["team"] = ["left", "right"][event["frame"] // 2 % 2]
    (sided := tmp_path / "sided.json").write_text(json.dumps([video]))
    assert score(table(tmp_path), sided, "nms=greedy") == score(table(tmp_path), out)


def test_the_validation_split_of_a_run_is_exported_as_such(predict, tmp_path):
    predict(numbered.video(tmp_path / "tested.mp4", 9, (32, 48)), output="run")
    predict(numbered.video(tmp_path / "validated.mp4", 9, (32, 48)), output="run/val")
    out = export("e2e", tmp_path / "run", tmp_path / "e2e", "split=val")
    assert [video["video"] for video in load(out / "pred-val.0.json")] == ["validated"]
