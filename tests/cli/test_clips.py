"""Runs that name clips, and what all three such experiments share."""

import csv
import json
import shutil

import numpy as np
import pytest
import torch

import spotting
from spotting.checkpoint import read_any_checkpoint
from spotting.cli.jobs import compose_job
from spotting.cli.main import run
from tests.cli.commands import failure, load
from tests.cli.test_resume import stop
from tests.scenes import ANTICIPATION, FEWSHOT, FRAMES, TINY, clip_lists, segment_tables

SHORT = ["train.epochs=2", "train.batch_size=3"]


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    clips = clip_lists(tmp_path_factory.mktemp("clips"))
    segments = segment_tables(tmp_path_factory.mktemp("segments"))
    own = {"fewshot": FEWSHOT + clips, "frames": FRAMES + clips, "next": ANTICIPATION + segments}
    return {name: [*options, *TINY, *SHORT] for name, options in own.items()}


@pytest.fixture(scope="module")
def runs(jobs, tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for name, options in jobs.items():
        run("train", [*options, f"hydra.run.dir={root / name}"])
    return root


def data_of(options):
    return compose_job(*options).dataset.folder


def table(file):
    with file.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def weights(folder):
    return read_any_checkpoint(folder / "last.pt").weights


@pytest.mark.parametrize(
    ("name", "split"), [("fewshot", "txt"), ("frames", "txt"), ("next", "csv")]
)
def test_inference_on_the_test_split_gives_the_runs_own_results(jobs, runs, tmp_path, name, split):
    listing = data_of(jobs[name]) / f"test.{split}"
    run("infer", [f"checkpoint={runs / name}", f"input={listing}", f"output={tmp_path}"])
    assert table(tmp_path / "labels.csv") == table(runs / name / "labels.csv")
    metrics = load(runs / name / "metrics.json")
    assert load(tmp_path / "metrics.json")["test"] == pytest.approx(metrics["test"])
    assert metrics["test"].keys() >= {"top1", "top5", "recall5", "majority_top1"}
    scores = spotting.load(runs / name, device="cpu").predict(listing).scores
    np.testing.assert_allclose(
        next(iter(scores.values())), np.load(tmp_path / "scores.npz")["outputs"], atol=1e-4
    )


@pytest.mark.parametrize("name", ["fewshot", "frames", "next"])
def test_a_stopped_run_goes_on_as_it_would_have(jobs, runs, tmp_path, monkeypatch, name):
    stop([*jobs[name], f"hydra.run.dir={tmp_path}"], monkeypatch)
    run("train", [f"resume={tmp_path}"])
    torch.testing.assert_close(weights(tmp_path), weights(runs / name), atol=0, rtol=0)


def test_a_run_does_not_go_on_with_other_labels(jobs, runs, tmp_path):
    data = shutil.copytree(data_of(jobs["frames"]), tmp_path / "data")
    (data / "train.txt").write_text((data / "train.txt").read_text().replace(",0", ",1", 1))
    folder = shutil.copytree(runs / "frames", tmp_path / "run")
    assert "'train labels'" in failure("train", f"resume={folder}", f"dataset.root={data}")


def test_a_probe_leaves_the_backbone_alone_and_can_be_fine_tuned(jobs, runs, tmp_path):
    changed = {}
    for name, more in {"probe": [], "tuned": ["freeze=[]"]}.items():
        options = [f"start_from={runs}/fewshot", f"hydra.run.dir={tmp_path / name}"]
        run("train", [*jobs["fewshot"], *options, "samples.shots=2", *more])
        before, after = weights(runs / "fewshot"), weights(tmp_path / name)
        changed[name] = {k.split(".")[0] for k in before if not before[k].equal(after[k])}
    assert changed == {"probe": {"classifier"}, "tuned": {"backbone", "classifier"}}
    assert load(tmp_path / "probe/metrics.json")["samples"] == {"train": 4, "val": 6, "test": 6}


def test_shots_pick_their_list():
    job = compose_job("experiment=fewshot", "dataset=shots", "dataset.name=ucf", "samples.shots=4")
    assert job.dataset.splits["train"] == "ucf_train_fewshot4.txt"
    assert (job.train.batch_size, job.dataset.side, job.clips.length, job.seed) == (32, 224, 16, 0)


@pytest.fixture
def spoilt(jobs, tmp_path):
    """One clip is missing, one is not a video, and one breaks only when it is decoded."""
    data = shutil.copytree(data_of(jobs["fewshot"]), tmp_path / "data")
    (data / "train 1.mp4").unlink()
    (data / "test 2.mp4").write_bytes(b"not a video")
    content = bytearray((data / "train 4.mp4").read_bytes())
    end = content.index(b"moov") - 4
    content[end - 300 : end] = bytes([255]) * 300
    (data / "train 4.mp4").write_bytes(content)
    return data


def test_an_unreadable_clip_stops_the_run_or_is_replaced_and_counted(jobs, spoilt, tmp_path):
    options = [*jobs["fewshot"], f"dataset.root={spoilt}"]
    assert "train 1.mp4" in failure("train", *options, f"hydra.run.dir={tmp_path}/a")
    options.append("samples.on_error=replace")
    run("train", [*options, f"hydra.run.dir={tmp_path}/b"])
    metrics = load(tmp_path / "b/metrics.json")
    assert metrics["unreadable"] == {"train": 2, "val": 0, "test": 1}
    assert [row["id"] for row in table(tmp_path / "b/train/dropped.csv")] == ["train 1", "train 4"]
    assert len(table(tmp_path / "b/labels.csv")) == metrics["samples"]["test"] == 5
    with spotting.loader(*options) as batches:
        drawn = [pair for b in batches for pair in zip(b.clips, b.labels["label"], strict=True)]
    assert len(drawn) == 6 and {clip.track.name[-1] for clip, _ in drawn} == set("0235")
    assert all(int(clip.track.name[-1]) % 2 == label for clip, label in drawn)


def test_inference_goes_on_past_a_broken_clip(runs, spoilt, tmp_path):
    given = [f"checkpoint={runs}/fewshot", f"input={spoilt}/test*.mp4", f"output={tmp_path}/out"]
    assert "test 2.mp4" in failure("infer", *given)
    assert len(table(tmp_path / "out/labels.csv")) == 5


def test_views_are_averaged(jobs, runs, tmp_path):
    given = [f"checkpoint={runs}/fewshot", f"input={data_of(jobs['fewshot'])}/test 0.mp4"]
    scores = []
    for more in ([], ["windows.flip=true"], ["windows.multi_crop=true", "windows.batch_size=2"]):
        run("infer", [*given, *more, f"output={tmp_path}"])
        scores += np.load(tmp_path / "scores.npz")["outputs"].tolist()
    assert len({tuple(each) for each in scores}) == 3
    np.testing.assert_allclose(np.sum(scores, 1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["train.epoch_frames=10"], "not an option"),
        (["+events.nms=soft"], "unknown field `events`"),
        (["+task.future_weight=1"], "Only anticipation"),
        (["clips.rate=2"], "pick=strided"),
        (["task.monitor=mAP"], "not one of 'top1'"),
        (["task.heads=[verb]"], "only 'label'"),
        (["dataset.height=20"], "dataset.side"),
        (["model/head=mstcn"], "spotting only"),
    ],
)
def test_options_that_would_do_nothing_are_refused(jobs, tmp_path, options, cause):
    assert cause in failure("train", *jobs["fewshot"], *options, f"hydra.run.dir={tmp_path}")


def test_each_kind_of_model_refuses_the_others_options(runs, trained, root, tmp_path):
    given = [f"input={root}/videos", f"output={tmp_path}"]
    assert "'events.nms'" in failure(
        "infer", f"checkpoint={runs}/frames", *given, "events.nms=soft"
    )
    assert "'every'" in failure("infer", f"checkpoint={trained}", *given, "every=1")
    assert "names clips" in failure("infer", f"checkpoint=[{trained},{runs}/frames]", *given)
    assert "add experiment=" in failure("train", "dataset=clips", f"hydra.run.dir={tmp_path}")
    assert "not an option" in failure("train", "samples.shots=1", f"hydra.run.dir={tmp_path}")


def test_a_search_is_told_the_monitored_score_and_wandb_gets_it(jobs, tmp_path, monkeypatch):
    import wandb

    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "client"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    options = ["-m", *jobs["frames"], "search=optuna_clips", "hydra.sweeper.n_trials=2"]
    run("train", [*options, "logger=wandb", "logger.mode=offline", f"hydra.sweep.dir={tmp_path}/s"])
    wandb.teardown()
    best = max(load(file)["val"]["top1"] for file in tmp_path.glob("s/*/metrics.json"))
    assert f"best_value: {best}" in (tmp_path / "s/optimization_results.yaml").read_text()
    assert all(row["val top1"] and row["test top1"] for row in table(tmp_path / "s/sweep.csv"))
    sent = next(tmp_path.glob("s/0/wandb/offline-*/*.wandb")).read_bytes()
    assert b"val_top1" in sent and b"test_majority_top1" in sent and b"examples" in sent


@pytest.mark.slow
def test_two_ranks_learn_and_score_what_one_does(jobs, runs, tmp_path):
    run("train", [*jobs["fewshot"], "devices=2", f"hydra.run.dir={tmp_path}"])
    torch.testing.assert_close(weights(tmp_path), weights(runs / "fewshot"), atol=1e-3, rtol=0)
    ids = [[row["id"] for row in table(f / "labels.csv")] for f in (tmp_path, runs / "fewshot")]
    assert ids[0] == ids[1]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_each_kind_trains_and_predicts_with_a_regnet(jobs, tmp_path, device):
    """On a card that is the fused backbone and a graphed step, fed by DALI or from memory."""
    for name, gib in {"fewshot": 0, "frames": 0, "next": 1}.items():
        options = [f"device={device}", "model.backbone=regnety_002", f"source.resident_gib={gib}"]
        options += [
            "dataset.crop=null",
            "dataset.side=null",
            "dataset.height=64",
            "dataset.width=96",
        ]
        run("train", [*jobs[name], *options, "optim.lr=1e-4", f"hydra.run.dir={tmp_path / name}"])
        lines = (tmp_path / name / "metrics.jsonl").read_text().splitlines()
        assert all(0 < json.loads(line)["train_loss"] < 100 for line in lines)
        listing = next(data_of(jobs[name]).glob("test.*"))
        found = spotting.load(tmp_path / name, device="cpu").predict(listing)
        saved = np.load(tmp_path / name / "scores.npz")["outputs"]
        np.testing.assert_allclose(found.scores[found.vocabulary.main], saved, atol=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["fewshot", "frames", "anticipation"])
def test_each_experiment_learns_its_demo_data(tmp_path, experiment):
    run("train", [f"experiment={experiment}", f"hydra.run.dir={tmp_path}"])
    scores = load(tmp_path / "metrics.json")["test"]
    assert scores["top1"] >= scores["majority_top1"] + 0.2
