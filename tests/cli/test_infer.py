import csv
import json
import pickle

import numpy as np
import pytest
import torch

import spotting
from spotting.annotations import read_files
from spotting.cli.main import run
from spotting.scoring.prediction import Spot
from tests import numbered
from tests.cli.commands import failure, load


def infer(checkpoint, source, output, *options):
    run(
        "infer",
        [f"checkpoint={checkpoint}", f"input={source}", f"output={output}", "device=cpu", *options],
    )
    return load(output / "predictions.json")


def test_a_split_gets_the_runs_own_test_predictions(trained, root, tmp_path):
    assert infer(trained, root / "test.json", tmp_path) == load(trained / "predictions.json")


def test_a_new_video_is_seen_at_the_trained_rate_and_timed_in_its_own_frames(trained, tmp_path):
    video = numbered.video(tmp_path / "new, é [1].MP4", 101, rate=50)
    (listing,) = infer(trained / "best.pt", video, tmp_path / "out", "events.threshold=0")
    result = spotting.load(trained, device="cpu").predict(video)
    assert result.frames.tolist() == list(range(0, 101, 4)) and result.times[1] == 0.08
    assert result.scores.shape == (26, 3) and result.scores.sum(1) == pytest.approx(1)
    np.testing.assert_array_equal(
        np.load(tmp_path / "out/scores/new, é [1].npz")["scores"], result.scores
    )
    assert all(e["frame"] % 4 == 0 and e["seconds"] == e["frame"] / 50 for e in listing["events"])
    confident = [e for e in listing["events"] if e["score"] >= result.decision.threshold]
    assert result.events == [Spot(**event, notes={}) for event in confident]

    with (tmp_path / "out/events.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [int(row["frame"]) for row in rows] == [event["frame"] for event in listing["events"]]
    assert {row["label"] for row in rows} == {"'=even", "odd"}


def test_a_folder_of_videos_and_frame_folders(trained, tmp_path):
    numbered.video(tmp_path / "in/day 1/slow.mp4", 5, rate=5)
    numbered.folder(tmp_path / "in/rally", 9)
    slow, rally = infer(trained, tmp_path / "in", tmp_path / "out", "windows.flip=true")
    assert (slow["video"], rally["video"]) == ("day 1/slow", "rally")
    assert (slow["path"], rally["path"]) == (
        f"{tmp_path}/in/day 1/slow.mp4",
        f"{tmp_path}/in/rally",
    )
    assert np.load(tmp_path / "out/scores/day 1/slow.npz")["frames"].tolist() == [0, 1, 2, 3, 4]
    assert np.load(tmp_path / "out/scores/rally.npz")["frames"].tolist() == [0, 2, 4, 6, 8]
    assert rally["events"][0]["seconds"] is None


def test_names_cannot_leave_the_output_folder(trained, tmp_path):
    numbered.video(tmp_path / "far.mp4", 4)
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/split.json").write_text(json.dumps([{"video": "../../far"}]))
    infer(trained, tmp_path / "a/b/split.json", tmp_path / "out")
    (written,) = tmp_path.rglob("*.npz")
    assert written.is_relative_to(tmp_path / "out/scores")


def test_wrong_input_is_named(trained, root, tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "empty").mkdir()
    good = {"checkpoint": trained, "input": root / "test.json", "output": tmp_path / "out"}
    for key, value in [
        ("checkpoint", tmp_path / "none.pt"),
        ("checkpoint", tmp_path / "text.mp4"),
        ("checkpoint", tmp_path / "empty"),
        ("input", tmp_path / "none.mp4"),
        ("input", tmp_path / "text.mp4"),
        ("input", tmp_path / "empty"),
        ("output", tmp_path / "text.mp4"),
        ("output", trained),
        ("events.nms", "hard"),
    ]:
        assert str(value) in failure(
            "infer", *(f"{k}={v}" for k, v in (good | {key: value}).items())
        )
    assert "checkpoint=... and input=..." in failure("infer")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a checkpoint ran code",)


def test_a_checkpoint_runs_no_code(trained, tmp_path):
    content = torch.load(trained / "best.pt")
    torch.save(content | {"weights": Trap()}, tmp_path / "pickled.pt", pickle_module=pickle)
    with pytest.raises(spotting.SpottingError, match="plain tensors"):
        spotting.load(tmp_path / "pickled.pt")
    content["card"]["model"]["head"]["_target_"] = "spotting.models.heads.GRU"
    torch.save(content, tmp_path / "foreign.pt")
    with pytest.raises(spotting.SpottingError, match="trust"):
        spotting.load(tmp_path / "foreign.pt")
    assert spotting.load(tmp_path / "foreign.pt", trust=True).card.classes == ("=even", "odd")


@pytest.mark.gpu
@pytest.mark.parametrize("decoder", ["auto", "dali", "pyav"])
def test_the_gpu_agrees_with_the_cpu(trained, root, decoder):
    video = root / "videos/test 33.mp4"
    expected = spotting.load(trained, device="cpu").predict(video).scores
    found = spotting.load(trained, device="cuda").predict(video, decoder=decoder).scores
    np.testing.assert_allclose(found, expected, atol=0.02)


@pytest.mark.gpu
@pytest.mark.parametrize("experiment", ["best", "t_deed"])
def test_a_graph_gives_the_scores_of_the_plain_model(
    options, root, tmp_path, experiment, monkeypatch
):
    given = ["device=cuda", "model.backbone=regnety_002", f"experiment={experiment}"]
    run("train", [*options, *given, "train.ema=0.9", "windows.batch_size=2"])
    spotter, video = spotting.load(tmp_path / "run", device="cuda"), root / "videos/train 40.mp4"
    plain = spotter.predict(video).scores
    monkeypatch.setattr("spotting.spotter.BATCHES_WORTH_A_GRAPH", 1)
    with spotter.scoring(spotter.open(read_files(video))) as score:
        assert score != spotter.scores
    np.testing.assert_allclose(spotter.predict(video).scores, plain, atol=1e-5)
