import pytest
import torch

from spotting import SpottingError, models
from spotting.models import build_network
from spotting.sampling.columns import Columns
from spotting.tasks.spot import Spotting
from tests import recipes

SMALL = "model.backbone=test_resnet", "model.pretrained=false"


@pytest.mark.parametrize("radius", [0, 2])
@pytest.mark.parametrize(
    ("head", "stages"),
    [("linear", ()), ("gru", ()), ("sgp_mixer", ()), ("mstcn", (3,)), ("asformer", (4,))],
)
def test_each_head_trains_every_weight_and_keeps_clips_apart(head, stages, radius):
    torch.manual_seed(0)
    job = recipes.default(
        *SMALL, f"model/head={head}", f"task.displacement={radius}", "model.shift=gsf"
    )
    network, columns = build_network(job.model, 3, 7), 3 + bool(radius)
    assert type(network.head).__name__ in models.HEADS
    clips = torch.randn(2, 7, 32, 32, 3)
    outputs = network(clips)
    assert outputs.shape == (*stages, 2, 7, columns)
    Spotting(Columns(("a", "b")), job.task).loss(outputs, torch.rand(2, 7, columns)).backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())
    together, alone = network.eval()(clips)[..., 1:, :, :], network(clips[1:])
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-3)


def test_a_stage_of_ms_tcn_sees_as_far_as_its_dilations_add_up():
    torch.manual_seed(0)
    head = models.MSTCN(4, logits=3, columns=3, stages=2, layers=3, width=32, dropout=0)
    features = torch.randn(1, 41, 4, requires_grad=True)
    for stage, reach in enumerate((7, 14)):
        (grad,) = torch.autograd.grad(head(features)[stage, 0, 20, 0], features)
        assert grad[0].any(-1).nonzero().flatten().tolist() == list(range(20 - reach, 21 + reach))


def test_asformers_decoders_attend_to_nearby_features_of_the_stage_before():
    torch.manual_seed(0)
    sizes = {"decoders": 1, "layers": 3, "width": 32, "dropout": 0, "channel_dropout": 0}
    layer = models.ASFormer(4, logits=3, columns=3, **sizes).stages[1].layers[2]
    earlier = torch.randn(1, 32, 21, requires_grad=True)
    (grad,) = torch.autograd.grad(layer(torch.randn(1, 32, 21), earlier)[0, 0, 10], earlier)
    assert grad[0].any(0).nonzero().flatten().tolist() == list(range(6, 15))


def test_the_sgp_mixer_has_its_published_size():
    head = models.SGPMixer(368, steps=100, levels=2, kernel=9, ratio=4)
    size = sum(weight.numel() for weight in head.parameters()) - head.positions.numel()
    assert round(size / 1e6, 2) == 9.45


def test_a_gru_may_be_deep():
    network = build_network(recipes.default(*SMALL, "model.head.layers=3").model, 3, 4)
    assert network.head.gru.num_layers == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("model/head=sgp_mixer", "model.head.kernel=4"), "kernel must be odd"),
        (("model/head=mstcn", "model.head.stages=0"), "stages must be a whole number"),
        (("model/head=linear", "+model.head.layers=2"), "layers"),
        (("model/head=linear", "model.head._target_=torch.nn.Identity"), "needs a `width`"),
        (("model/head=linear", "model.head._target_=math.sqrt"), "must give a torch module"),
        (("model.shift_stages=[4,5]",), r"some of \[1, 2, 3, 4\]"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(SpottingError, match=message):
        build_network(recipes.default(*SMALL, *options).model, 3, 4)
