import json

import pytest

from spotting.annotations.soccernet import official_games
from spotting.augment.looks import Look
from spotting.checkpoint import read_checkpoint
from spotting.cli.jobs import compose_job
from spotting.cli.main import CONF, run
from spotting.engine.fit import Trainer
from tests import numbered
from tests.cli.commands import QUICK, failure, load, script

GROUPS = ("dataset", "model", "experiment")
CHOICES = [
    f"{group}={file.stem}" for group in GROUPS for file in sorted((CONF / group).glob("*.yaml"))
]
OF_CLIPS = [
    *(f"experiment={name}" for name in ("fewshot", "frames", "anticipation")),
    *(f"dataset={name}" for name in ("clips", "shots", "osl_clips", "segments", "demo_clips")),
    *(f"dataset={name}" for name in ("epic55", "epic100", "rulstm", "egtea", "demo_actions")),
    *(f"dataset={name}" for name in ("salads", "breakfast")),
]


@pytest.mark.parametrize("choice", CHOICES)
def test_every_config_is_complete(choice):
    group, name = choice.split("=")
    if choice in OF_CLIPS:
        assert compose_job("experiment=anticipation", choice).kind != "spot"
        return
    job = compose_job("dataset=tennis", choice)
    expected = {"dataset": job.dataset.name, "model": job.model.backbone}.get(group)
    assert expected == name if expected else job.model.backbone.startswith("regnety_")


def test_a_run_holds_what_it_promises(trained):
    names = {file.name for file in trained.iterdir()}
    assert names >= {
        "config.yaml",
        "best.pt",
        "last.pt",
        "predictions.json",
        "events.csv",
        "scores",
    }
    history = [json.loads(line) for line in (trained / "metrics.jsonl").read_text().splitlines()]
    metrics = load(trained / "metrics.json")
    assert [row["epoch"] for row in history] == [1, 2]
    assert history[metrics["best_epoch"] - 1]["val_mAP"] == max(row["val_mAP"] for row in history)
    record = load(trained / "run.json")
    assert "dataset.stride=2" in record["command"] and record["packages"]["torch"]
    assert all(0 < row["data_wait"] < 1 for row in history)
    assert (trained / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert [video["video"] for video in load(trained / "val/predictions.json")] == ["val 30"]
    assert metrics["suppression"] == {"nms": "local", "window": 1}
    assert set(metrics["per_class"]["mAP@1"]) == {"=even", "odd"}


def test_rescoring_a_run_gives_its_own_figures(trained, root, tmp_path):
    metrics = load(trained / "metrics.json")["test"]
    for file, nms, keys in (
        ("predictions.json", "none", ["mAP@1", "mAP@2", "mAP@4"]),
        ("candidates.json.gz", "local", ["mAP@1"]),
        ("candidates.json.gz", "none", ["mAP@0"]),
    ):
        given = [f"truth={root}/test.json", f"predictions={trained / file}", f"nms={nms}"]
        run("score", [*given, f"output={tmp_path}/scores.json"])
        scores = load(tmp_path / "scores.json")
        assert [scores[key] for key in keys] == [metrics[key] for key in keys] and scores[
            keys[0]
        ] > 0


def test_validation_clips_are_fixed_plain_and_unmixed(options, monkeypatch):
    seen = []
    monkeypatch.setattr(
        Trainer,
        "validation_loss",
        lambda _, loader, count: seen.append(loader.plan.sample(0, 0)) or 0.0,
    )
    run("train", options)
    (first,), (second,) = seen
    assert first == second and first.look == Look()


def test_soccernet_trains_from_its_own_layout(tmp_path, monkeypatch):
    monkeypatch.setenv("SPOTTING_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    message = failure("train", "dataset=soccernet")
    assert str(tmp_path / "soccernet") in message and "soccer-net.org" in message

    annotations = [
        {"gameTime": "1 - 00:01", "label": "Goal", "position": "1000", "team": "home"},
        {"gameTime": "2 - 00:04", "label": "Yellow->red card", "position": "4300"},
    ]
    for split in ("train", "valid", "test"):
        game = tmp_path / "soccernet" / official_games("v2", split)[0]
        for half in (1, 2):
            numbered.video(game / f"{half}_224p.mkv", 130, (64, 64))
        (game / "Labels-v2.json").write_text(json.dumps({"annotations": annotations}))
    run("train", [*QUICK, "dataset=soccernet", "hydra.run.dir=run"])
    halves = load(tmp_path / "run/predictions.json")
    assert [half["video"] for half in halves] == [
        f"{official_games('v2', 'test')[0]}/{n}" for n in (1, 2)
    ]
    assert {event["frame"] % 12 for event in halves[0]["events"]} == {0}
    assert len(read_checkpoint(tmp_path / "run").card.classes) == 17

    run(
        "score",
        [
            f"truth={game}/Labels-v2.json",
            "predictions=run/predictions.json",
            "dataset=soccernet",
            "output=s.json",
        ],
    )
    assert (
        load(tmp_path / "s.json")["mAP@2"] == load(tmp_path / "run/metrics.json")["test"]["mAP@2"]
    )

    run("export", ["format=e2e", "dataset=soccernet", "output=out"])
    first, second = load(tmp_path / "out/val.json")
    assert (first["num_frames"], first["fps"]) == (11, pytest.approx(25 / 12))
    assert first["events"] == [{"frame": 2, "label": "Goal", "comment": "home; visible"}]
    assert second["events"][0]["frame"] == 9
    assert (tmp_path / "out/class.txt").read_text().splitlines()[:2] == ["Penalty", "Kick-off"]
    assert "overwrite" in failure("export", "dataset=soccernet", "output=out")


def test_osl_splits_of_several_files_with_their_own_videos(tmp_path):
    for name, classes in (("a", ["x", "y"]), ("b", ["y", "x"])):
        numbered.video(tmp_path / f"{name} videos/{name}.mp4", 30, (64, 64))
        video = {"path": f"{name}.mp4", "annotations": [{"label": "y", "position": 1160}]}
        (tmp_path / f"{name}.json").write_text(json.dumps({"labels": classes, "videos": [video]}))
    given = [
        "dataset=osl",
        f"dataset.root={tmp_path}",
        "dataset.splits.train=[{file: a.json, videos: a videos}, {file: b.json, videos: b videos}]",
        "dataset.splits.val=null",
        "dataset.splits.test=null",
    ]
    run("export", [*given, f"output={tmp_path}/out"])
    assert [video["events"][0]["frame"] for video in load(tmp_path / "out/train.json")] == [29, 29]
    run("train", [*QUICK, *given, f"hydra.run.dir={tmp_path}/run"])
    assert load(tmp_path / "run/metrics.json")["best_epoch"] == 2


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ("optim.lrr=3", "optim.lrr"),
        ("+lrr=3", "lrr"),
        ("+optim.lrr=3", "lrr"),
        ("+dataset.reader.video=x", "'video'"),
        ("train.epochs=many", "train.epochs"),
        ("train.epochs=0", "train.epochs"),
        ("train.accumulate=9", "train.accumulate"),
        ("windows.overlap=50", "windows.overlap"),
        ("events.nms=hard", "events.nms"),
        ("model=regnet", "regnety_002"),
        ("model.backbone=nonesuch", "nonesuch"),
        ("model.pretrained=no/such.pth", "no/such.pth"),
        ("model.head.layers=0", "model.head"),
        ("device=tpu", "tpu"),
        ("dataset.splits.val=nope.json", "nope.json"),
        ("dataset.root=/no/such", "/no/such"),
        ("optim.lr=1e30", "optim.lr"),
        ("seed=0,1", "--multirun"),
        ("epochs", "epochs"),
    ],
)
def test_a_wrong_option_is_named(options, wrong, named):
    assert named in failure("train", *options, wrong)


def test_an_own_config_is_used_unless_it_would_be_hidden(options, tmp_path):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    (tmp_path / "conf/experiment/mine.yaml").write_text("# @package _global_\nevents: {window: 3}")
    run("train", ["--config-dir", f"{tmp_path}/conf", *options, "experiment=mine"])
    assert load(tmp_path / "run/metrics.json")["suppression"]["window"] == 3
    (tmp_path / "conf/experiment/e2e_spot.yaml").touch()
    assert "e2e_spot.yaml" in failure("train", f"--config-dir={tmp_path}/conf")


def test_the_script_fails_with_one_message_and_leaves_no_run(tmp_path):
    result = script("train.py", "dataset=tennis", cwd=tmp_path)
    assert result.returncode == 1 and result.stderr.startswith("Error: There is no data")
    assert "Traceback" not in result.stderr and not list(tmp_path.glob("runs/*/*"))


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_demo_learns_and_finds_the_events_of_a_new_video(tmp_path, device):
    given = [f"dataset.root={tmp_path}/demo", f"device={device}"]
    assert script("train.py", *given, "hydra.run.dir=run", cwd=tmp_path).returncode == 0
    assert load(tmp_path / "run/metrics.json")["test"]["mAP@1"] >= 0.9
    result = script(
        "infer.py", "checkpoint=run", "input=demo/unseen.mp4", "output=out", given[1], cwd=tmp_path
    )
    printed = {(line.split()[4], int(line.split()[3])) for line in result.stdout.splitlines()[2:]}
    listed = load(tmp_path / "demo/unseen.json")["data"][0]["events"]
    truth = {(event["label"], event["position_ms"] // 40) for event in listed}
    assert len(printed & truth) >= 0.8 * len(printed | truth)


@pytest.mark.slow
def test_a_compiled_backbone_learns_what_a_plain_one_does(trained, options, tmp_path):
    run("train", [*options, "train.compile=true"])
    assert "Compiling the backbone" in (tmp_path / "run/train.log").read_text()
    compiled, plain = (read_checkpoint(f / "last.pt") for f in (tmp_path / "run", trained))
    assert compiled.weights.keys() == plain.weights.keys()
    losses = [[row["train_loss"] for row in c.progress["history"]] for c in (compiled, plain)]
    assert losses[0] == pytest.approx(losses[1], rel=0.01)
