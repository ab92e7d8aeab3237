import dataclasses
import shutil

import numpy as np
import pytest
import timm

import spotting
from spotting import SpottingError
from spotting.cli.main import run
from spotting.extraction import Extractor
from tests import numbered
from tests.annotations.test_spans import EPIC_55, write
from tests.cli.commands import failure, load
from tests.cli.test_clips import table
from tests.scenes import ANTICIPATION, SIZE, TINY, segment_tables

SHORT = [*ANTICIPATION, *TINY, "train.epochs=1", "train.batch_size=4"]
LOSSLESS = {"x264-params": "qp=0"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("segments")


@pytest.fixture(scope="module")
def job(data):
    return [*SHORT, *segment_tables(data)]


@pytest.fixture(scope="module")
def model(job, tmp_path_factory):
    run("train", [*job, f"hydra.run.dir={(folder := tmp_path_factory.mktemp('run'))}"])
    return folder


def changed_from(frame, folder):
    """A video of noise, and a table with one action at 2 s, whose cut-off is frame 45."""
    pictures = np.random.default_rng(0).integers(0, 256, (75, *SIZE, 3), np.uint8)
    pictures[frame:] = 255 - pictures[frame:]
    numbered.encode(folder / "videos/a.mp4", pictures, options=LOSSLESS)
    return write(folder, {"a.csv": "video,start,end\na,2,2.5\n"}) / "a.csv"


def test_frames_from_the_cut_off_on_change_nothing(model, tmp_path):
    predict = spotting.load(model, device="cpu").predict
    plain, late, early = (predict(changed_from(n, tmp_path / str(n))).learned for n in (75, 45, 44))
    assert (plain == late).all() and (plain != early).any()


@pytest.mark.parametrize("layer", ["backbone", "head"])
def test_no_row_of_features_depends_on_a_later_frame(model, tmp_path, layer):
    rows = []
    for frame in (75, 45):
        video = changed_from(frame, tmp_path / str(frame)).parent / "videos/a.mp4"
        run(
            "infer",
            [f"checkpoint={model}", f"input={video}", f"extract={layer}", f"output={tmp_path}/f"],
        )
        rows.append(np.load(tmp_path / "f/a.npy"))
    assert (rows[0] == rows[1]).all(1).tolist() == [frame < 45 for frame in range(75)]


def test_what_is_dropped_is_reported(model):
    assert load(model / "metrics.json")["dropped"] == {"train": 1, "val": 1, "test": 1}
    (row,) = table(model / "dropped.csv")
    assert row["id"] == "test0" and "before its cut-off" in row["cause"]


def test_a_video_without_segments_gets_a_guess_every_second(model, data, tmp_path):
    run("infer", [f"checkpoint={model}", f"input={data}/videos/test.mp4", f"output={tmp_path}"])
    assert [row["end"] for row in table(tmp_path / "labels.csv")] == [
        f"{n}.000" for n in range(1, 5)
    ]


def test_extraction_is_shared_goes_on_and_can_be_trained_on(
    job, model, data, tmp_path, monkeypatch
):
    features, done, rows = tmp_path / "features", [], Extractor._rows
    given = [
        f"checkpoint={model}",
        f"input={data}/videos",
        "extract=backbone",
        f"output={features}",
    ]
    monkeypatch.setattr(
        Extractor, "_rows", lambda e, s, *a: done.append(s.track.name) or rows(e, s, *a)
    )
    with monkeypatch.context() as second_rank:
        second_rank.setenv("WORLD_SIZE", "2")
        second_rank.setenv("RANK", "1")
        run("infer", [*given, "every=0.2"])
    run("infer", [*given, "every=0.2"])
    assert done == ["train", "test", "val"] and np.load(features / "val.npy").shape == (20, 96)

    shutil.copytree(data, tmp_path / "tables", ignore=shutil.ignore_patterns("videos"))
    options = [f"dataset.root={tmp_path}/tables", f"dataset.features={features}"]
    run("train", [*job, *options, f"hydra.run.dir={tmp_path}/run"])
    with spotting.loader(*job, *options, split="val") as batches:
        (batch,) = batches
    assert batch.clips[3].frames.tolist() == [25, 30, 35, 40]
    np.testing.assert_array_equal(batch.frames[3], np.load(features / "val.npy")[5:9])

    given = [
        f"checkpoint={tmp_path}/run",
        f"input={tmp_path}/tables/test.csv",
        f"output={tmp_path}/o",
    ]
    assert "`features`" in failure("infer", *given)
    run("infer", [*given, f"features={features}"])
    assert table(tmp_path / "o/labels.csv") == table(tmp_path / "run/labels.csv")


def test_arrays_from_elsewhere_need_a_rate_and_are_never_overwritten(job, model, data, tmp_path):
    for split in ("train", "val", "test"):
        np.save(tmp_path / f"{split}.npy", np.arange(40.0)[:, None].repeat(7, 1))
    options = [*job, f"dataset.features={tmp_path}", "dataset.rate=5"]
    with pytest.raises(SpottingError, match=r"dataset\.feature_rate"):
        spotting.loader(*options)
    with spotting.loader(*options, "dataset.feature_rate=10", split="val") as batches:
        assert next(iter(batches)).frames[3, :, 0].tolist() == [11, 13, 15, 17]
    given = [f"checkpoint={model}", f"input={data}/videos", "extract=head", f"output={tmp_path}"]
    assert "would be overwritten" in failure("infer", *given)


def test_a_run_teaches_a_student_with_subclips_and_unlabelled_windows(job, model, data, tmp_path):
    run("infer", [f"checkpoint={model}", f"input={data}/train.csv", f"output={tmp_path}/t"])
    options = [f"task.teacher.file={tmp_path}/t/scores.npz", "clips.subclips.frames=2"]
    options += [
        "samples.every=1",
        "samples.balanced=true",
        "augment.mixup=0.2",
        "task.heads=[action]",
    ]
    run("train", [*job, *options, f"hydra.run.dir={tmp_path}/run"])
    assert "outputs for 7 of 11" in (tmp_path / "run/train.log").read_text()
    assert "verb_recall5" in load(tmp_path / "run/metrics.json")["test"]


def only_cutting(region):
    return region if region.labels[1] == 0 else None


def earlier(region, random):
    return dataclasses.replace(region, end=region.end - random.uniform(0.2, 0.25))


def test_functions_of_ones_own(job, tmp_path, monkeypatch):
    for function in (only_cutting, earlier):
        monkeypatch.setattr(spotting, function.__name__, function, raising=False)
    options = [*job, "regions.edit=spotting.only_cutting", "clips.edit=spotting.earlier"]
    with spotting.loader(*options, "samples.repeat=0.7", "train.batch_size=1") as batches:
        clips = [batch.clips[0] for batch in batches]
    assert len(clips) == 2 and {clip.region.id for clip in clips} < {"train2", "train4", "train6"}
    assert all(clip.times[-1] < clip.region.span[0] - 0.4 for clip in clips)
    run("train", [*options, f"hydra.run.dir={tmp_path}"])
    with pytest.raises(SpottingError, match="trust"):
        spotting.load(tmp_path)


@pytest.mark.parametrize(("gap", "challenge"), [("1", "anticipation"), ("null", "recognition")])
def test_epics_submission_has_every_id(tmp_path, gap, challenge):
    write(tmp_path, EPIC_55 | {"test.csv": EPIC_55["test.csv"] + "10,P90,P90_01,00:00:00.50,1\n"})
    numbered.video(tmp_path / "a.mp4", 200, SIZE).replace(tmp_path / "videos/P90/P90_01.MP4")
    options = ["dataset=epic100", f"dataset.root={tmp_path}", f"regions.gap={gap}"]
    options += ["dataset.splits.train=train.csv", "dataset.splits.test=test.csv"]
    run("train", [*SHORT, *options, "dataset.splits.val=null", f"hydra.run.dir={tmp_path}/run"])
    entry = load(tmp_path / "run/submission.json")
    results = entry.pop("results")
    levels = {"sls_pt": 1, "sls_tl": 3, "sls_td": 3}
    assert entry == {"version": "0.2", "challenge": f"action_{challenge}", **levels}
    assert results.keys() == {"9", "10"}
    keys = {"verb": {"0", "1"}, "noun": {"0", "1"}, "action": {"0,0", "1,0"}}
    assert all({head: set(of) for head, of in each.items()} == keys for each in results.values())
    assert results["9"]["action"]["1,0"] == np.load(tmp_path / "run/scores.npz")["outputs"][0, 1]


def test_a_shift_may_not_show_a_step_its_future(job, tmp_path):
    assert "subclips" in failure("train", *job, "model.shift=gsm", f"hydra.run.dir={tmp_path}")
    assert "causal" in failure(
        "train", *job[:7], *job[9:], "model/head=gru", f"hydra.run.dir={tmp_path}"
    )


GOLF = {
    "fewshot": ["clips.length=4", "model/head=gru"],
    "anticipation": [
        *("regions.gap=0.1", "regions.observe=0.5", "clips.length=8", "clips.rate=15"),
        *("model.head.layers=2", "model.head.width=128", "task.monitor=top1"),
    ],
}


@pytest.mark.slow
def test_the_phases_of_real_golf_swings_from_frozen_features(reference, tmp_path):
    try:
        timm.create_model("regnety_002", pretrained=True)
    except Exception:
        pytest.skip("needs the pretrained weights of regnety_002")
    golf = ["dataset=e2e", f"dataset.root={reference}/golf"]
    brief = ["samples.shots=1", "clips.length=1", "train.epochs=1", "source.store=false"]
    brief += ["dataset.side=160", "dataset.splits.val=null", "dataset.splits.test=null"]
    run("train", ["experiment=fewshot", *golf, *brief, f"hydra.run.dir={tmp_path}/frozen"])
    given = [f"checkpoint={tmp_path}/frozen", f"input={reference}/golf/videos"]
    run("infer", [*given, "extract=backbone", f"output={tmp_path}/features"])
    golf += [f"dataset.features={tmp_path}/features", "optim.lr=1e-3", "train.epochs=30"]
    for name, options in GOLF.items():
        run("train", [f"experiment={name}", *golf, *options, f"hydra.run.dir={tmp_path / name}"])
        scores = load(tmp_path / name / "metrics.json")["test"]
        assert scores["top1"] > scores["majority_top1"]
