import json

import pytest

from spotting.cli.main import run
from tests.cli.commands import failure, load


def score(truth, predictions, folder, *options):
    run(
        "score",
        [f"truth={truth}", f"predictions={predictions}", f"output={folder}/s.json", *options],
    )
    return load(folder / "s.json")


@pytest.mark.parametrize(
    ("nms", "percent"),
    [
        ("none", [34.5311, 52.5371, 59.7885, 63.8049]),
        ("local", [25.4223, 57.5004, 69.0270, 74.2785]),
    ],
)
def test_golf_scores_equal_e2e_spots(reference, tmp_path, nms, percent):
    predictions = reference / "golf_e2e_spot_run/pred-test.8.recall.json.gz"
    scores = score(
        reference / "golf/test.json", predictions, tmp_path, "metric=frames", f"nms={nms}"
    )
    assert [100 * scores[f"mAP@{n}"] for n in (0, 1, 2, 4)] == pytest.approx(percent, abs=0.001)


@pytest.fixture
def files(tmp_path):
    def write(truth, predictions):
        (tmp_path / "truth.json").write_text(json.dumps(truth))
        (tmp_path / "found.json").write_text(json.dumps(predictions))
        return tmp_path / "truth.json", tmp_path / "found.json"

    return write


def video(name, frame, **fields):
    return {"video": name, "events": [{"frame": frame, "label": "hit", "score": 0.9}], **fields}


def test_a_video_without_predictions_counts_as_missed(files, tmp_path):
    assert score(*files([video("a", 5), video("b", 5)], [video("a", 5)]), tmp_path)["mAP@0"] == 0.5


def test_truth_in_seconds_is_placed_at_the_predictions_rate(files, tmp_path):
    truth = {"videos": [{"path": "a.mp4", "annotations": [{"label": "hit", "position": 4320}]}]}
    assert score(*files(truth, [video("a", 54, fps=12.5)]), tmp_path)["mAP@0"] == 1
    paths = files(truth, [video("a", 54)])
    assert "no fps" in failure("score", f"truth={paths[0]}", f"predictions={paths[1]}")


def test_predictions_for_other_videos_are_refused(files):
    truth, found = files([video("a", 5)], [video("clips/a", 5)])
    assert "'clips/a'" in failure("score", f"truth={truth}", f"predictions={found}")
    assert "overwrite" in failure(
        "score", f"truth={truth}", f"predictions={found}", f"output={found}"
    )


def test_frames_become_times_at_each_files_own_rate(files, tmp_path):
    truth = [video("a", 100, fps=25)]
    options = "dataset=e2e", "dataset.classes=[hit]", "metric=at1", "grid=25"
    for frame, expected in ((56, 1), (57, 0)):  # 0.48 s and 0.56 s late
        paths = files(truth, [video("a", frame, fps=12.5)])
        assert score(*paths, tmp_path, *options)["average_mAP"] == expected
    for paths in ((truth, [video("a", 5)]), ([video("a", 5, fps=-1)], truth)):
        one, other = files(*paths)
        assert "no fps" in failure("score", f"truth={one}", f"predictions={other}", *options)


def test_osls_older_predictions_are_read(files, tmp_path):
    events = [{"label": "hit", "frame": 9, "position": 4320, "confidence": 0.8}]
    paths = files([video("a", 108, fps=25)], [{"video": "a", "fps": 25 / 12, "events": events}])
    assert score(*paths, tmp_path)["mAP@0"] == 1
