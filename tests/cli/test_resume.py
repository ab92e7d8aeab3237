import itertools
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
from pathlib import Path

import pytest
import torch

from spotting.checkpoint import read_checkpoint
from spotting.cli.main import run
from spotting.engine.fit import Trainer
from tests.cli.commands import assert_same_weights, failure, load


def after_step(monkeypatch, number, action):
    update, steps = Trainer._update, itertools.count(1)

    def updating(trainer, lr):
        update(trainer, lr)
        if next(steps) == number:
            action(trainer)

    monkeypatch.setattr(Trainer, "_update", updating)


def stop(options, monkeypatch, step=3, how=signal.SIGTERM):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=str(128 + how)):
        after_step(patch, step, lambda _: signal.raise_signal(how))
        run("train", options)


def losses(folder):
    rows = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [(row["train_loss"], row["val_loss"]) for row in rows]


@pytest.mark.parametrize(("step", "how"), [(3, signal.SIGTERM), (2, signal.SIGINT)])
def test_a_signal_saves_the_very_step(trained, options, tmp_path, monkeypatch, step, how):
    stop(options, monkeypatch, step, how)
    progress = read_checkpoint(tmp_path / "run/last.pt").progress
    assert 2 * len(progress["history"]) + progress["steps"] == step
    assert load(tmp_path / "run/status.json")["state"] == "interrupted"
    run("train", [f"resume={tmp_path}/run"])
    assert_same_weights(trained, tmp_path / "run")
    assert losses(tmp_path / "run") == losses(trained)
    assert load(tmp_path / "run/metrics.json") == load(trained / "metrics.json")


def test_a_new_run_never_overwrites_an_old_one(trained, job):
    before = {file: file.stat().st_mtime_ns for file in trained.iterdir()}
    assert "already holds a run" in failure("train", *job, f"hydra.run.dir={trained}")
    assert {file: file.stat().st_mtime_ns for file in trained.iterdir()} == before


def test_changed_settings_and_data_are_named(root, options, tmp_path, monkeypatch):
    stop(options, monkeypatch)
    resume, config = f"resume={tmp_path}/run", tmp_path / "run/config.yaml"
    assert "'optim.lr'" in failure("train", resume, "optim.lr=1")
    saved = config.read_text()
    config.write_text(saved.replace("mixup: 0.2", "mixup: 0.3"))
    assert "settings changed: 'augment.mixup'" in failure("train", resume)
    config.write_text(saved)

    moved = shutil.copytree(root, tmp_path / "moved", copy_function=shutil.copy)
    labels = (moved / "val.json").read_text()
    (moved / "val.json").write_text(labels.replace('"frame": 3,', '"frame": 7,'))
    assert "data changed: 'val/val 30'" in failure("train", resume, f"dataset.root={moved}")
    (moved / "val.json").write_text(labels)
    run("train", [resume, f"dataset.root={moved}"])
    assert load(tmp_path / "run/status.json")["state"] == "finished"


def test_a_full_disk_leaves_the_last_checkpoint(trained, options, tmp_path, monkeypatch):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    after_step(
        monkeypatch, 4, lambda _: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    )
    try:
        message = failure("train", *options, "train.checkpoint_minutes=0")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "last.pt: File too large" in message and not list(tmp_path.rglob("*.partial"))
    assert read_checkpoint(tmp_path / "run/last.pt").progress["steps"] == 1
    run("train", [f"resume={tmp_path}/run"])
    assert_same_weights(trained, tmp_path / "run")


@pytest.mark.parametrize("step", [3, 4])
def test_diverging_leaves_the_checkpoints_alone(options, tmp_path, monkeypatch, step):
    after_step(monkeypatch, step, lambda t: next(t.network.parameters()).data.fill_(torch.nan))
    assert "optim.lr" in failure("train", *options, "dataset.splits.val=null")
    assert load(tmp_path / "run/status.json")["state"] == "failed"
    for name in ("best.pt", "last.pt"):
        assert all(
            w.isfinite().all() for w in read_checkpoint(tmp_path / "run" / name).weights.values()
        )


def train_until_killed(arguments, cache, moment):
    """A moment is the end of a step, or the middle of writing any file. It notes which it was."""
    os.environ["SPOTTING_CACHE"] = str(cache)
    moments, replace, update = itertools.count(), Path.replace, Trainer._update

    def maybe_die(name, half_written=None):
        if next(moments) == moment:
            if half_written:
                os.truncate(half_written, half_written.stat().st_size // 2)
            cache.with_suffix(".moment").write_text(name)
            os.kill(os.getpid(), signal.SIGKILL)

    def replacing(partial, path):
        if (cache.parent / "run/config.yaml").exists():  # before that, there is no run to resume
            maybe_die(path.suffix, partial)
        return replace(partial, path)

    Path.replace = replacing
    Trainer._update = lambda trainer, lr: update(trainer, lr) or maybe_die("step")
    run("train", arguments)


@pytest.mark.slow
def test_a_run_killed_at_any_moment_ends_as_one_left_alone(trained, job, tmp_path):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["spotting.cli.train", "matplotlib.figure"])

    def attempt(folder, arguments, moment):
        process = context.Process(
            target=train_until_killed, args=(arguments, folder / "cache", moment)
        )
        process.start()
        process.join()
        return process.exitcode

    for moment in random.Random(0).sample(range(26), 20):
        folder = tmp_path / str(moment)
        given = [*job, "train.checkpoint_minutes=0", f"hydra.run.dir={folder}/run"]
        assert attempt(folder, given, moment) == -signal.SIGKILL
        assert attempt(folder, [f"resume={folder}/run"], None) == 0
        assert_same_weights(trained, folder / "run")
        assert load(folder / "run/metrics.json") == load(trained / "metrics.json")
        assert not list(folder.rglob("*.partial"))
    assert {file.read_text() for file in tmp_path.glob("*/*.moment")} >= {"step", ".pt", ".frames"}
