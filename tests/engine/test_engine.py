import copy
from itertools import pairwise

import pytest
import torch
from torch import nn

from spotting.augment.layers import InputFormat, Normalize
from spotting.engine.fit import Trainer
from spotting.engine.step import GraphedStep, Step
from spotting.engine.team import Team, join_team, launch
from spotting.loading.batches import Loader, Plan
from spotting.models import Network, build_network
from spotting.sampling.clips import RandomClips
from spotting.sampling.columns import Columns
from spotting.sources.settings import DecodeSettings
from spotting.sources.videos import Videos
from spotting.tasks.spot import Spotting
from tests import numbered, recipes


def test_the_rate_warms_up_and_then_falls_until_the_end():
    rates = [recipes.default().optim.lr_at(epoch, 50) for epoch in (0, 1, 3, 25, 47, 49, 50)]
    assert rates[0] == pytest.approx(1e-5) and rates[2] == pytest.approx(1e-3, rel=0.01)
    assert all(a > b for a, b in pairwise(rates[2:])) and rates[-1] == pytest.approx(0)


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8])
def test_ranks_share_the_work_with_nothing_lost_or_repeated(size):
    shares = [Team(torch.device("cpu"), rank, size).share(range(8, 16)) for rank in range(size)]
    assert [index for share in shares for index in share] == list(range(8, 16))


def weights_after_an_epoch(track, accumulate):
    """A model without batch norm or dropout, so that splitting a batch must change nothing."""
    recipe = recipes.default("clips.length=4", f"train.accumulate={accumulate}")
    torch.manual_seed(0)
    backbone = nn.Sequential(nn.AdaptiveAvgPool2d(4), nn.Flatten())
    network = Network(backbone, nn.Tanh(), nn.Linear(48, 4))
    task = Spotting(Columns(tuple("abc")), recipe.task)
    with join_team("cpu") as team, Videos(team.device, DecodeSettings("pyav")) as source:
        plan = Plan(RandomClips([track], recipe.clips), track.size, recipe.augment, 0)
        form = InputFormat(4, Normalize((0.5,) * 3, (0.2,) * 3), torch.float32)
        loader = Loader(plan, source, form, task.targets)
        trainer = Trainer(network, task.loss, loader, 24, team, recipe.train, recipe.optim)
        losses = trainer.train_epoch(3)["train_loss"], trainer.validation_loss(loader, 6)
    return network.classifier.weight.detach().tolist(), losses


@pytest.mark.parametrize(("ranks", "accumulate"), [(1, 3), (3, 1)])
def test_accumulating_or_three_devices_learn_what_one_batch_does(tmp_path, ranks, accumulate):
    track = numbered.track_of(
        numbered.folder(tmp_path / "a", 40), height=16, events=[(9, 0), (20, 2)]
    )
    whole = weights_after_an_epoch(track, 1)
    torch.testing.assert_close(
        launch(ranks, weights_after_an_epoch, track, accumulate), whole, atol=1e-6, rtol=1e-5
    )


@pytest.mark.gpu
def test_a_graphed_step_gives_the_gradients_of_a_plain_one():
    """But for rounding: the kernels add up in no fixed order, which bfloat16 would magnify."""
    torch.manual_seed(0)
    recipe = recipes.default("model.pretrained=false", "model.dropout=0")
    plain = build_network(recipe.model, 4, 6).cuda()
    graphed = copy.deepcopy(plain)
    graphed.head.gru.flatten_parameters()
    loss, scaler = (
        Spotting(Columns(tuple("abc")), recipe.task).loss,
        torch.GradScaler(enabled=False),
    )

    def batch():
        return torch.randn(2, 6, 64, 96, 3).cuda(), torch.rand(2, 6, 4).cuda(), 0.5

    plain.fuse()
    graphed.fuse()
    steps = Step(plain, loss, scaler), GraphedStep(Step(graphed, loss, scaler), *batch())
    for given in (batch(), batch()):
        for step in steps:
            step.clear()
        torch.testing.assert_close(*(step(*given) for step in steps), atol=1e-3, rtol=1e-3)
    for ours, theirs in zip(graphed.parameters(), plain.parameters(), strict=True):
        assert (ours.grad - theirs.grad).norm() <= 0.01 * theirs.grad.norm()
    torch.testing.assert_close(graphed.state_dict(), plain.state_dict(), atol=1e-3, rtol=1e-3)
