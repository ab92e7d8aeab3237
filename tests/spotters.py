"""Small untrained spotters, whose scores depend on every picture of a window."""

import pytest
import torch
from omegaconf import OmegaConf

from spotting import models
from spotting.checkpoint import Card, Checkpoint
from spotting.cli.main import CONF
from spotting.settings import convert
from spotting.spotter import Spotter

DEPTHS = {"stages", "layers", "decoders"}


def untrained(head="gru", shift="none", displacement=0, backbone="test_resnet", seed=0, **changes):
    """`changes` replace fields of the card, or add to those that are groups."""
    settings = OmegaConf.to_object(OmegaConf.load(CONF / f"model/head/{head}.yaml"))
    fields = {
        "classes": ["a", "b"],
        "model": {
            "backbone": backbone,
            "pretrained": False,
            "options": {},
            "shift": shift,
            "head": settings | {key: min(2, settings[key]) for key in DEPTHS & settings.keys()},
            "dropout": 0.5,
            "displacement": displacement,
        },
        "clip_length": 8,
        "sampling": {"stride": 2, "rates": [12.5]},
        "framing": {"height": 32, "width": None, "crop": None},
        "normalize": {"mean": [0.4, 0.5, 0.6], "std": [0.2, 0.25, 0.3]},
        "windows": {
            "overlap": 0.5,
            "pad_tail": False,
            "flip": False,
            "multi_crop": False,
            "batch_size": 4,
        },
        "decision": {"nms": "local", "window": 1, "threshold": 0.3},
    }
    for name, value in changes.items():
        fields[name] = fields.get(name, {}) | value if isinstance(value, dict) else value
    card = convert(fields, Card, "the test")
    torch.manual_seed(seed)
    network = models.build_network(card.model, len(card.columns), card.clip_length)
    with torch.no_grad():
        for name, weight in network.named_parameters():
            if not weight.any():  # gates and residual branches start shut
                weight.normal_(std=0.1)
            elif name.startswith("classifier"):
                weight *= 8
    return Spotter(network.eval(), card, torch.device("cpu"), torch.float32)


def save(path, **options):
    spotter = untrained(**options)
    Checkpoint(spotter.card, spotter.network.state_dict()).save(path)
    return path


def assert_same_events(found, expected):
    """A window scores the same in any batch, but for rounding."""
    assert [e._replace(score=0) for e in found] == [e._replace(score=0) for e in expected]
    assert [e.score for e in found] == pytest.approx([e.score for e in expected], abs=1e-5)
