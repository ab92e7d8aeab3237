"""The example of docs/extending.md, taken from the page itself."""

import re
import shlex
import sys
from pathlib import Path

import pytest
import timm
import torch

import spotting
from spotting.cli.main import run
from spotting.models import build_network
from spotting.models.shifts import GSM
from tests import numbered, recipes

PAGE = Path(__file__).parents[2] / "docs/extending.md"
QUICK = ["device=cpu", "train.epochs=1", "train.epoch_frames=64", "clips.length=8"]


def own_data(root):
    numbered.video(root / "videos/a.mp4", 20, (64, 64))
    for split in ("train", "val", "test"):
        events = '[{"frame": 5, "label": "hit"}]'
        (root / f"{split}.json").write_text(f'[{{"video": "a", "events": {events}}}]')
    return ["dataset=e2e", f"dataset.root={root}"]


def test_the_example_trains_and_loads_only_with_trust(tmp_path, monkeypatch):
    page = PAGE.read_text()
    for name, content in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", page, re.M | re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    command = shlex.split(re.search(r"^spotting train (.*)", page, re.M)[1])
    run("train", [*command, *QUICK, *own_data(tmp_path / "data"), "task.displacement=1"])

    del sys.modules["my_parts"]
    content = torch.load("runs/mine/best.pt")
    content["card"]["model"]["head"] = {"_target_": "spotting.models.Linear"}
    torch.save(content, "only_backbone.pt")
    for checkpoint, part in (("runs/mine", "BiLSTM"), ("only_backbone.pt", "SmallCNN")):
        with pytest.raises(spotting.SpottingError, match=f"{part}.*trust"):
            spotting.load(checkpoint)
    assert "my_parts" not in sys.modules

    spotter = spotting.load("runs/mine", device="cpu", trust=True)
    spotter.network.is_fused = True
    assert not spotter.network.can_be_recorded
    spotter.network.is_fused = False
    assert spotter.predict("data/videos/a.mp4").scores.shape == (20, 2)


def wrapped_resnet(pretrained):
    module = torch.nn.Sequential(timm.create_model("test_resnet", pretrained, num_classes=0))
    module.width, module.mean = module[0].num_features, (0.5, 0.5, 0.5)
    return module


def test_a_backbone_may_wrap_one_of_timms_and_state_its_mean(monkeypatch):
    monkeypatch.setattr(spotting, "wrapped_resnet", wrapped_resnet, raising=False)
    job = recipes.default(
        "model.pretrained=false", "model.backbone={_target_:spotting.wrapped_resnet}"
    )
    network = build_network(job.model, 3, 4)
    assert sum(isinstance(module, GSM) for module in network.modules()) == 4
    assert network.backbone.pretrained_cfg["mean"] == (0.5, 0.5, 0.5)
    assert network(torch.randn(1, 4, 32, 32, 3)).shape == (1, 4, 3)


def normed(pretrained):
    layers = torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.BatchNorm1d(3)
    module = torch.nn.Sequential(*layers)
    module.width, module.mean = 3, torch.full((3, 1, 1), 0.5)
    return module


def test_a_mean_may_be_a_tensor_and_any_frozen_norm_keeps_its_statistics(tmp_path, monkeypatch):
    monkeypatch.setattr(spotting, "normed", normed, raising=False)
    model = "model.backbone={_target_:spotting.normed}", "model.shift=none", "freeze=[backbone]"
    run("train", [*model, *QUICK, *own_data(tmp_path / "data"), f"hydra.run.dir={tmp_path}/run"])
    spotter = spotting.load(tmp_path / "run", device="cpu", trust=True)
    assert spotter.card.normalize.mean == (0.5, 0.5, 0.5)
    assert not spotter.network.backbone.module[2].running_mean.any()


def test_a_backbone_of_one_size_names_it():
    options = "model.backbone=vit_tiny_patch16_224", "model.shift=none", "model.pretrained=false"
    network = build_network(recipes.default(*options).model, 3, 1)
    with pytest.raises(spotting.SpottingError, match=r"dataset\.crop=224"):
        network(torch.zeros(1, 1, 224, 398, 3))
