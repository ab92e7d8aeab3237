"""Several processes on the CPU. tests/engine shows that they learn what one does."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from spotting.checkpoint import read_checkpoint
from spotting.cli.main import CONF, run
from tests.cli.commands import assert_same_weights, load

pytestmark = pytest.mark.slow

SCRIPT = CONF.parent / "train.py"


def start(*command):
    return subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def test_three_ranks_fill_the_store_and_score_each_video_once(options, tmp_path, monkeypatch):
    monkeypatch.setenv("SPOTTING_CACHE", str(tmp_path / "cache"))
    run("train", [*options, "devices=3"])
    assert [v["video"] for v in load(tmp_path / "run/predictions.json")] == ["test 33", "test 6"]
    assert [v["video"] for v in load(tmp_path / "run/val/predictions.json")] == ["val 30"]
    assert len(list(tmp_path.glob("cache/frames/*.frames"))) == 3


def test_two_torchrun_nodes_equal_two_ranks_that_were_stopped_and_resumed(job, tmp_path):
    job = [*job, "train.epochs=6"]
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nnodes=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    nodes = [
        start(*torchrun, f"--node-rank={n}", SCRIPT, *job, f"hydra.run.dir={tmp_path}/node{n}")
        for n in (0, 1)
    ]
    for node in nodes:
        assert (node.communicate(timeout=300), node.returncode)[1] == 0
    assert not (tmp_path / "node1").exists()

    ranks = start(SCRIPT, *job, "devices=2", f"hydra.run.dir={tmp_path}/run")
    wait_for(tmp_path / "run/last.pt", ranks)
    ranks.terminate()
    assert (ranks.communicate(timeout=60), ranks.returncode)[1] == 128 + signal.SIGTERM
    assert len(read_checkpoint(tmp_path / "run/last.pt").progress["history"]) < 6
    run("train", [f"resume={tmp_path}/run"])
    assert_same_weights(tmp_path / "node0", tmp_path / "run")


def test_a_dead_rank_ends_the_job(options, tmp_path):
    job = start(SCRIPT, *options, "devices=2", "train.epochs=9999")
    wait_for(tmp_path / "run/last.pt", job)
    children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
    ranks = [pid for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()]
    os.kill(int(ranks[-1]), signal.SIGKILL)
    _, errors = job.communicate(timeout=90)
    assert job.returncode == 1 and "Rank 1 failed: Signal 9" in errors
    assert load(tmp_path / "run/status.json")["state"] == "failed"
