import json

import pytest

from spotting.cli.main import run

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
