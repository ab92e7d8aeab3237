import json
import subprocess
import sys

import pytest
import torch

from spotting.checkpoint import read_checkpoint
from spotting.cli.main import CONF, run

QUICK = [
    "device=cpu",
    "model.backbone=test_resnet",
    "model.pretrained=false",
    "clips.length=8",
    "train.batch_size=4",
    "train.epochs=2",
    "train.epoch_frames=64",
]


def load(path):
    return json.loads(path.read_text())


def failure(command, *arguments):
    """The message with which a command exits."""
    with pytest.raises(SystemExit) as stop:
        run(command, arguments)
    assert stop.value.code.startswith("Error: ")
    return stop.value.code


def script(name, *arguments, cwd=None):
    command = [sys.executable, CONF.parent / name, *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def assert_same_weights(*runs):
    weights = [read_checkpoint(folder / "last.pt").weights for folder in runs]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
