"""Starting from another run, frozen parts, and averaged weights."""

import pytest
import torch

from spotting.checkpoint import read_checkpoint
from spotting.cli.main import run
from spotting.engine.average import Average
from tests.cli.commands import assert_same_weights, failure
from tests.cli.test_resume import stop


def test_frozen_parts_stay_as_the_other_run_left_them(trained, options, tmp_path):
    given = [f"start_from={trained}", "freeze=[backbone.conv1,backbone.layer1]"]
    run("train", [*options, *given, "dataset.classes=[odd]"])
    before, after = (read_checkpoint(folder).weights for folder in (trained, tmp_path / "run"))
    same = {name for name in before if torch.equal(before[name], after[name])}
    assert same >= {n for n in before if n.startswith(("backbone.conv1.", "backbone.layer1."))}
    assert not same & {"backbone.layer2.0.bn1.running_mean", "head.gru.weight_hh_l0"}
    assert after["classifier.1.bias"].shape == (2,)


def test_a_wrong_start_is_named(trained, options):
    assert "another model" in failure("train", *options, f"start_from={trained}", "model.shift=tsm")
    assert "'backbone.layer1'" in failure("train", *options, "freeze=[backbone.s1]")


def test_the_average_follows_at_its_decay():
    network = torch.nn.BatchNorm1d(1)
    average = Average(network, 0.9)
    network.bias.data += 1
    network.running_mean += 2
    average.update(steps=1000)
    assert [average.network.bias.item(), average.network.running_mean.item()] == pytest.approx(
        [0.1, 0.2]
    )


def test_the_average_is_what_is_kept_and_it_resumes(trained, job, options, tmp_path, monkeypatch):
    run("train", [*job, "train.ema=0.5", f"hydra.run.dir={tmp_path}/whole"])
    plain, averaged = (read_checkpoint(f / "last.pt") for f in (trained, tmp_path / "whole"))
    torch.testing.assert_close(averaged.progress["unaveraged"], plain.weights, atol=0, rtol=0)
    assert not torch.equal(
        averaged.weights["classifier.1.bias"], plain.weights["classifier.1.bias"]
    )
    stop([*options, "train.ema=0.5"], monkeypatch)
    run("train", [f"resume={tmp_path}/run"])
    assert_same_weights(tmp_path / "whole", tmp_path / "run")
