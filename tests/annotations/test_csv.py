"""A data set of tables."""

import json
from collections import Counter
from fractions import Fraction

import pytest

from spotting import SpottingError
from spotting.annotations import read_any
from spotting.annotations.truth import read_truth
from spotting.cli.jobs import compose_job
from spotting.files import write_csv
from spotting.video import Clock

HEADER = "video,time,label\n"
MANY = HEADER + "".join(f"v{n}.mp4,{t},{'ab'[t]}\n" for n in range(20) for t in (0, 1))


@pytest.fixture
def lay(tmp_path):
    def lay(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / next(iter(files))

    return lay


@pytest.fixture
def splits(tmp_path):
    def splits(*options):
        dataset = compose_job("dataset=csv", f"dataset.root={tmp_path}", *options).dataset
        return {
            name: [entry.name for entry in catalog.entries]
            for name, catalog in dataset.read(("train", "val", "test")).items()
        }

    return splits


def events(catalog):
    return {e.name: [(event.label, event.at) for event in e.events] for e in catalog.entries}


def test_every_spelling_of_a_video_is_that_video(lay, tmp_path):
    names = ["cam/é", "cam/e\u0301.mp4", "videos\\cam\\é.MP4", f"{tmp_path}/videos/cam/é.MP4"]
    rows = "".join(f"{name},{n},hit\n" for n, name in enumerate(names))
    catalog = read_any(lay({"events.csv": HEADER + rows, "videos/cam/é.MP4": ""}))
    assert events(catalog) == {"cam/é": [("hit", n) for n in range(4)]}
    assert catalog.entries[0].path == tmp_path / "videos/cam/é.MP4"


def test_videos_are_named_as_inference_on_their_folder_names_them(lay, tmp_path):
    videos = dict.fromkeys(("videos/a.mkv", "videos/a.mp4", "videos/b.v2.mov"), "")
    file = lay({"events.csv": HEADER + "a.mkv,1,x\na.mp4,2,x\nb.v2,3,x\n"} | videos)
    named = [[(e.name, e.path) for e in read_any(p).entries] for p in (file, tmp_path / "videos")]
    assert named[0] == named[1]


def test_further_columns_are_notes(lay):
    file = lay({"a.csv": "Video,Time,Label,Team,Body part,split\na,1,x,Left,Head,test\na,2,x,,,\n"})
    notes = [event.notes for event in read_any(file).entries[0].events]
    assert notes == [{"team": "left", "body_part": "Head"}, {}]


@pytest.mark.parametrize(
    ("columns", "cells", "at"),
    [
        ("frame", "29", 29),
        ("ms", "1160", Fraction("1.16")),
        ("Time (s)", "1.16", Fraction("1.16")),
        ("time,seconds,frame", "0:00:01.160,1.160,29", Fraction("1.16")),
        ("time,seconds,frame", ",,29", 29),
    ],
)
def test_a_moment_is_a_time_or_a_frame(lay, columns, cells, at):
    (entry,) = read_any(lay({"a.csv": f"video,{columns},label\na,{cells},x"})).entries
    assert (entry.events[0].at, entry.events[0].notes) == (at, {})
    assert entry.event_frames(Clock.steady(50, 25)) == [29]


def test_seconds_need_frames_with_a_rate(lay):
    (entry,) = read_any(lay({"a.csv": HEADER + "a,2,x"})).entries
    with pytest.raises(SpottingError, match=r"fps\.txt"):
        entry.event_frames(Clock.steady(50, None))


def test_our_own_guard_against_formulas_is_taken_off(tmp_path):
    write_csv(tmp_path / "a.csv", [("video", "time", "label"), ("-a", "1", "=even")])
    assert events(read_any(tmp_path / "a.csv")) == {"-a": [("=even", 1)]}


def test_a_video_may_have_no_events_or_no_labels(lay):
    assert events(read_any(lay({"a.csv": HEADER + "quiet.mp4,,\n"}))) == {"quiet": []}
    assert read_any(lay({"a.csv": "video\nnew.mp4\n"})).entries[0].events is None
    with pytest.raises(SpottingError, match="line 3: 1 cell for 3 columns: 'a;2;x'"):
        read_any(lay({"a.csv": HEADER + "a,1,x\na;2;x\n"}))


def test_two_spellings_of_a_class_are_settled_by_a_list_or_refused(lay):
    file = lay({"a.csv": HEADER + "a,1,Free kick\na,2,free_kick\n"})
    with pytest.raises(SpottingError, match=r"line 3.*spelled 'Free kick' on line 2"):
        read_any(file)
    lay({"class.txt": "FREE KICK\n"})
    assert read_any(file).counts() == {"FREE KICK": 2}
    lay({"class.txt": "Free kick\nfree_kick\n"})
    assert read_any(file).counts() == {"Free kick": 1, "free_kick": 1}


def test_the_lot_has_a_seed_of_its_own(lay, splits):
    file = lay({"events.csv": MANY})
    drawn = splits()
    assert [len(names) for names in drawn.values()] == [14, 3, 3]
    assert len(set().union(*drawn.values())) == 20
    assert splits("seed=7") == drawn != splits("dataset.reader.seed=7")
    assert [entry.name for entry in read_truth(file, split="test").entries] == drawn["test"]
    assert len(splits("dataset.reader.shares.test=0.5")["test"]) == 10


def test_a_split_that_is_off_leaves_its_videos_to_training(lay, splits):
    lay({"events.csv": MANY})
    assert {k: len(v) for k, v in splits("dataset.splits.test=null").items()} == {
        "train": 17,
        "val": 3,
    }


def test_a_column_gives_the_splits(lay, splits):
    table = "video,time,label,Split\na,1,x,Training\na,2,x,\nb,1,x,valid\nc,1,x,TEST\n"
    lay({"events.csv": table})
    assert splits() == {"train": ["a"], "val": ["b"], "test": ["c"]}
    for row, message in (("a,3,x,test", "two splits"), ("d,1,x,", "no row"), ("d,1,x,1", "none")):
        lay({"events.csv": table + row})
        with pytest.raises(SpottingError, match=f"line 6, column 'split': .*{message}"):
            splits()


def test_a_table_of_its_own_gives_a_split(lay, splits):
    lay({"events.csv": MANY, "test.csv": HEADER + "v3,0,a\n"})
    found = splits()
    assert found["test"] == ["v3"] and len({*found["train"], *found["val"]} - {"v3"}) == 19
    assert "v3" not in found["train"] + found["val"]
    lay({"train.csv": HEADER + "v1,0,a\n", "valid.csv": HEADER + "v2,0,a\n"})
    assert splits() == {"train": ["v1"], "val": ["v2"], "test": ["v3"]}
    with pytest.raises(SpottingError, match=r"Cannot read .*tset\.csv"):
        splits("dataset.splits.test=tset.csv")
    lay({"test.csv": HEADER + "v3,0,A\n"})
    with pytest.raises(SpottingError, match="have 'A', 'a'"):
        splits()


def test_a_folder_without_a_table_says_what_it_needs(lay, splits):
    with pytest.raises(SpottingError, match="columns video, time and label"):
        splits()
    lay({"events.xlsx": ""})
    with pytest.raises(SpottingError, match=r"neither events\.csv nor train\.csv"):
        splits()


def test_real_labels_keep_their_frames_through_a_spreadsheet(reference, lay):
    videos = json.loads((reference / "labels/e2e/fs_comp/test.json").read_text())
    rows = [
        f"{v['video']};{e['frame'] / v['fps']:.3f};{e['label']}".replace(".", ",")
        for v in videos
        for e in v["events"]
    ]
    catalog = read_any(lay({"a.csv": "\n".join(["\ufeffVideo;Time;Label", *rows])}))
    found = Counter(f for e in catalog.entries for f in e.event_frames(Clock.steady(10**5, 25)))
    assert found == Counter(event["frame"] for video in videos for event in video["events"])


def test_a_table_that_only_names_the_test_videos_is_scored_as_it_is_trained(lay, splits, tmp_path):
    file = lay({"events.csv": MANY, "test.csv": HEADER + "v0.mp4,,\nv1.mp4,,\n"})
    for name, videos in splits().items():
        assert list(events(read_truth(file, split=name))) == videos
    both = [("a", 0), ("b", 1)]
    assert events(read_truth(file, split="test")) == {"v0": both, "v1": both}
    (tmp_path / "test.csv").write_text(MANY)
    assert len(read_truth(tmp_path / "test.csv", split="test").entries) == 20


def test_chosen_classes_are_spelled_as_the_labels_are(lay, tmp_path):
    lay({"events.csv": MANY.replace(",b", ",7")})
    job = compose_job("dataset=csv", f"dataset.root={tmp_path}", "dataset.classes=[7,A]")
    assert job.dataset.read(["train"])["train"].classes == ("7", "a")


def test_namesakes_in_the_folders_of_joined_files_are_told_apart(lay, splits):
    lay({"a.json": json.dumps([{"video": "clip", "events": []}])})
    parts = "[{file: a.json, videos: A}, {file: a.json, videos: B}]"
    unset = "dataset.splits.val=null", "dataset.splits.test=null"
    found = splits("dataset=e2e", f"dataset.splits.train={parts}", *unset)
    assert found == {"train": ["A/clip", "B/clip"]}


def test_a_lot_without_validation_is_scored_as_it_is_trained(lay, splits):
    truth = read_truth(lay({"events.csv": MANY}), split="test", unset=["val"])
    assert list(events(truth)) == splits("dataset.splits.val=null")["test"]
