import csv
import gc
import os
import signal
import statistics
import threading
from contextlib import suppress
from pathlib import Path

import pytest
import torch

from spotting.cli import train
from spotting.cli.main import run
from tests.cli.commands import assert_same_weights, failure, load, script
from tests.cli.test_resume import stop


@pytest.fixture
def sweep(job, tmp_path):
    return ["-m", *job, f"hydra.sweep.dir={tmp_path}/sweep"]


def table(tmp_path):
    with (tmp_path / "sweep/sweep.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_failed_job_is_shown_and_stops_no_other(sweep, tmp_path, capsys):
    message = failure("train", *sweep, "train.epochs=1", "clips.length=0,8", "seed=0,1")
    assert "2 of 4 jobs failed" in message and "clips.length" in message
    folders = [tmp_path / "sweep" / number for number in "0123"]
    assert [load(f / "status.json")["state"] for f in folders] == 2 * ["failed"] + 2 * ["finished"]
    assert all((folder / "train.log").read_text().count("Epoch 1/1") == 1 for folder in folders[2:])

    scores = [load(folder / "metrics.json")["val"]["mAP"] for folder in folders[2:]]
    expected = f"{statistics.mean(scores):.3f} ± {statistics.stdev(scores):.3f}"
    rows = [
        [row[key] for key in ("clips.length", "finished", "failed", "val mAP")]
        for row in table(tmp_path)
    ]
    assert rows == [["8", "2", "0", expected], ["0", "0", "2", ""]]
    assert expected in capsys.readouterr().out


def test_the_same_sweep_goes_on_and_another_is_refused(trained, sweep, tmp_path, monkeypatch):
    stop(sweep, monkeypatch)
    assert "other settings" in failure("train", *sweep, "optim.lr=1")
    run("train", sweep)
    assert_same_weights(trained, tmp_path / "sweep/0")
    assert "Going on after 1 epochs and 1 steps" in (tmp_path / "sweep/0/train.log").read_text()


def test_optuna_is_told_each_jobs_score(sweep, tmp_path):
    run("train", [*sweep, "search=optuna", "hydra.sweeper.n_trials=2", "train.epochs=1"])
    best = max(load(file)["val"]["mAP"] for file in tmp_path.glob("sweep/*/metrics.json"))
    assert f"best_value: {best}" in (tmp_path / "sweep/optimization_results.yaml").read_text()
    assert len({row["optim.lr"] for row in table(tmp_path)}) == 2


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_twenty_jobs_leave_nothing_behind(sweep, monkeypatch, device):
    held, execute = [], train.execute

    def counting(config):
        result = execute(config)
        tensors = sum(issubclass(type(thing), torch.Tensor) for thing in gc.get_objects())
        files = len(list(Path("/proc/self/fd").iterdir()))
        held.append((threading.active_count(), files, tensors, torch.cuda.memory_allocated()))
        return result

    monkeypatch.setattr(train, "execute", counting)
    model = "regnety_002" if device == "cuda" else "test_resnet"
    run(
        "train",
        [*sweep, "seed=range(20)", "train.epochs=1", f"device={device}", f"model.backbone={model}"],
    )
    assert len(held) == 20 and all(
        late <= early for early, late in zip(held[1], held[-1], strict=True)
    )


@pytest.mark.slow
def test_a_sweep_with_two_ranks_a_job(sweep, tmp_path):
    handler = signal.getsignal(signal.SIGTERM)
    message = failure("train", *sweep, "devices=2", "model.backbone=nonesuch,test_resnet")
    assert "1 of 2 jobs failed" in message and "nonesuch" in message
    assert [row["finished"] for row in table(tmp_path)] == ["1", "0"]
    assert signal.getsignal(signal.SIGTERM) == handler


@pytest.mark.slow
def test_a_job_that_submitit_warns_is_requeued_and_goes_on(trained, sweep, tmp_path):
    def warn():
        """As Slurm does before it takes a job's machine away."""
        while not (tmp_path / "sweep/0/last.pt").exists() and not over.wait(0.02):
            pass
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                words = (process / "cmdline").read_text()
                if "submitit.core._submit" in words and str(tmp_path) in words:
                    os.kill(int(process.name), signal.SIGUSR2)

    over = threading.Event()
    (watcher := threading.Thread(target=warn)).start()
    launcher = ["hydra/launcher=submitit_local", "train.checkpoint_minutes=0"]
    result = script("train.py", *sweep, *launcher)
    over.set()
    watcher.join()
    assert result.returncode == 0, result.stderr
    assert "Going on after" in (tmp_path / "sweep/0/train.log").read_text()
    assert_same_weights(trained, tmp_path / "sweep/0")


def test_a_path_may_be_swept_against_null(trained, sweep, tmp_path):
    run("train", [*sweep, f"start_from={trained},null", "++seed=0,1", "train.epochs=1"])
    assert [row["finished"] for row in table(tmp_path)] == ["2", "2"]


def test_a_search_needs_a_validation_split(sweep):
    assert "needs that split" in failure(
        "train", *sweep, "search=optuna", "dataset.splits.val=null"
    )
