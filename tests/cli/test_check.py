import json
import shutil

import pytest
from PIL import Image

from spotting.cli.main import run
from tests import numbered
from tests.cli.commands import QUICK, failure, load


@pytest.fixture
def own(tmp_path):
    """A table and five videos."""
    rows = ["video,time,label"]
    for length in range(20, 25):
        numbered.video(tmp_path / f"own/videos/{length}.mp4", length, (64, 64))
        rows += [f"{length}.mp4,0.2,$\\bad$ 球", f"{length}.mp4,0:00.6,bounce"]
    (tmp_path / "own/events.csv").write_text("\n".join(rows) + "\n", "utf-8")
    return tmp_path / "own"


def checking(root, *options, kind="csv"):
    return [f"dataset={kind}", f"dataset.root={root}", f"output={root.parent}/out", *options]


def problems(root):
    """The lines of each kind."""
    blocks = (root.parent / "out/problems.txt").read_text("utf-8").strip().split("\n\n")[1:]
    return {block.partition(" (")[0]: block.splitlines()[1:] for block in blocks}


def test_a_sound_data_set_gets_counts_and_pictures(own, capsys):
    run("check", checking(own, "samples=2", "augment.flip=0"))
    printed = capsys.readouterr()
    assert ["bounce", "3", "1", "1", "5"] in [line.split() for line in printed.out.splitlines()]
    assert "0 errors and 0 warnings" in printed.err
    for name in ("events.png", "batch.png"):
        with Image.open(own.parent / "out" / name) as sheet:
            assert sheet.width == 1600 and sheet.height > 400


def test_every_problem_of_a_table_is_listed_at_once(own):
    (own / "videos/empty.mp4").touch()
    (own / "videos/text.mp4").write_text("not a video")
    (own / "videos/forgotten.mp4").touch()
    rows = ["20,soon,bounce", "20,1,5,bounce", "gone,0,bounce", "empty,0,bounce", "text,0,bounce"]
    rows += ["21,9,bounce", "22,0,Bounce", "22,0.1,bonuce", "23,0.6,bounce", "24,0.61,$\\bad$ 球"]
    with (own / "events.csv").open("a", encoding="utf-8") as table:
        table.write("\n".join(rows))
    assert "errors" in failure("check", *checking(own, "samples=1"))
    found = problems(own)
    assert [line.split("line ")[1][:2] for line in found["Error: label files"]] == [
        "12",
        "13",
        "18",
    ]
    assert len(found["Error: unreadable videos"]) == 2
    for kind, text in {
        "Error: missing videos": "gone",
        "Error: events past the end": "'21' has 21 frames, 0.840 s, and 'bounce' at 9.000 s",
        "Warning: similar class names": "'bonuce' (1 event, in '22') and 'bounce'",
        "Warning: events listed twice": "'23'",
        "Warning: events that share a sampled frame": "'24'",
        "Warning: videos that no split lists": "forgotten.mp4",
    }.items():
        (line,) = found[kind]
        assert text in line
    assert (own.parent / "out/events.png").exists()


def test_every_problem_of_several_files_is_listed_at_once(own):
    def video(name, *events, **facts):
        return {"video": name, "events": [{"frame": f, "label": x} for f, x in events], **facts}

    shutil.copy(own / "videos/21.mp4", own / "videos/copy.mp4")
    (own / "class.txt").write_text("bounce\nserve\n")
    train = [video("20", (1, "bounce"), (-1, "bounce")), video("21", (2, "bounse")), {"events": []}]
    test = [video("20", (1, "bounce")), video("copy"), video("22", (1, "bounce"), num_frames=99)]
    for name, text in (("train", json.dumps(train)), ("val", "[{"), ("test", json.dumps(test))):
        (own / f"{name}.json").write_text(text)
    failure("check", *checking(own, "samples=0", kind="e2e"))
    found = problems(own)
    assert len(found["Error: label files"]) == 3
    assert found["Error: unknown classes"][0].endswith("is it 'bounce'?")
    assert found["Error: videos in two splits"] == [
        "  '20' is in train, and in test",
        "  '21' is in train, and in test as 'copy'",
    ]
    assert "count 99 frames" in found["Error: labels that do not fit their video"][0]
    assert "  train: 'serve'" in found["Warning: classes that a split lacks"]


def test_a_table_that_cannot_be_read_is_the_one_problem(own):
    (own / "events.csv").write_text("clip;when;what\n")
    assert "1 error and" in failure("check", *checking(own))
    assert "needs a header" in problems(own)["Error: label files"][0]


def test_only_an_earlier_check_is_overwritten(own):
    (own.parent / "out").mkdir()
    (own.parent / "out/splits.csv").write_text("mine")
    assert "overwritten" in failure("check", *checking(own))
    assert (own.parent / "out/splits.csv").read_text() == "mine"


def test_a_table_serves_training_scoring_and_export(own, tmp_path):
    data = ["dataset=csv", f"dataset.root={own}"]
    run("train", [*QUICK, *data, f"hydra.run.dir={tmp_path}/run"])
    scoring = [f"truth={own}/events.csv", "split=test", f"predictions={tmp_path}/run"]
    run("score", [*scoring, f"output={tmp_path}/scores.json"])
    assert (
        load(tmp_path / "scores.json")["mAP@2"]
        == load(tmp_path / "run/metrics.json")["test"]["mAP@2"]
    )
    run("export", ["format=e2e", *data, f"output={tmp_path}/e2e"])
    (video,) = load(tmp_path / "e2e/test.json")
    assert [event["frame"] for event in video["events"]] == [5, 15]
    assert video["video"] == load(tmp_path / "run/predictions.json")[0]["video"]


def test_some_of_the_classes_may_be_chosen(own):
    run("check", checking(own, "samples=0", "dataset.classes=[bounce]"))
    assert list(problems(own)) == ["Warning: classes that are left out"]


def test_a_users_own_list_of_problems_is_not_overwritten(own):
    (own.parent / "out").mkdir()
    (own.parent / "out/problems.txt").write_text("mine")
    assert "overwritten" in failure("check", *checking(own))
