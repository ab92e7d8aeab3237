import pytest
import torch
from torch.nn.functional import conv3d

from spotting import SpottingError
from spotting.models import build_network
from spotting.models.shifts import GSM, TSM
from tests import recipes


def network(*overrides, steps=4):
    return build_network(recipes.default("model.pretrained=false", *overrides).model, 18, steps)


def gsm_by_definition(module, frames):
    """Gate-shift as its paper has it: channels first, with a grouped 3D convolution."""
    width = module.width

    def as_volume(x):
        return x.unflatten(0, (-1, module.steps)).transpose(1, 2)

    weight = module.gate_weight.unflatten(0, (2, 3)).transpose(1, 2)
    active = as_volume(module.norm(frames[:, :width]).relu())
    gates = conv3d(active, weight, module.gate_bias, padding=1, groups=2).tanh()
    halves = []
    for number, half in enumerate(as_volume(frames[:, :width]).chunk(2, dim=1)):
        gated = gates[:, number : number + 1] * half
        moved = gated.roll(1 if number else -1, dims=2).clone()
        moved[:, :, 0 if number else -1] = 0
        order = [a * width // 4 + j for j in range(width // 4) for a in (0, 1)]
        halves.append((half - gated + moved)[:, order])
    return torch.cat([torch.cat(halves, 1).transpose(1, 2).flatten(0, 1), frames[:, width:]], 1)


@pytest.mark.parametrize("channels", [24, 56, 152])
def test_gsm_follows_its_definition_with_gradients(channels):
    torch.manual_seed(0)
    module = GSM(channels, steps=5).double()
    for parameter in module.parameters():
        parameter.data.normal_(std=0.2)
    frames = torch.randn(10, channels, 4, 6, dtype=torch.double, requires_grad=True)
    upstream, inputs = torch.randn_like(frames), [frames, *module.parameters()]
    ours, theirs = module(frames), gsm_by_definition(module, frames)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, upstream) for y in (ours, theirs)))


def test_tsm_moves_an_eighth_each_way_within_a_clip_and_spares_its_input():
    frames = torch.arange(1.0, 7).view(6, 1, 1, 1).repeat(1, 8, 1, 1)
    moved = TSM(8, steps=3)(frames)[:, :3, 0, 0].T.tolist()
    assert moved == [[2, 3, 0, 5, 6, 0], [0, 1, 2, 0, 4, 5], [1, 2, 3, 4, 5, 6]]
    assert frames[:, 0, 0, 0].tolist() == [1, 2, 3, 4, 5, 6]


def test_the_default_is_e2e_spots_model():
    model = network()
    widths = [module.width for module in model.modules() if isinstance(module, GSM)]
    assert widths == [8, 8, 16, 40, 40, 40, 40, *[92] * 6]
    assert round(sum(p.numel() for p in model.parameters()) / 1e6, 2) == 4.46


@pytest.mark.parametrize("shift", ["gsm", "tsm"])
@pytest.mark.parametrize(
    ("backbone", "blocks"), [("regnety_002", 13), ("resnet18", 8), ("convnext_atto", 12)]
)
def test_each_block_gets_a_shift_and_clips_stay_apart(backbone, blocks, shift):
    model = network(f"model.backbone={backbone}", f"model.shift={shift}").eval()
    assert sum(isinstance(module, GSM | TSM) for module in model.modules()) == blocks
    clips = torch.randn(2, 4, 32, 32, 3)
    assert model(clips).shape == (2, 4, 18)
    torch.testing.assert_close(model(clips)[1:], model(clips[1:]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("backbone", "side"), [("mobilenetv3_small_050", 32), ("test_vit", 160)])
def test_any_timm_backbone_works_without_a_shift(backbone, side):
    model = network(f"model.backbone={backbone}", "model.shift=none")
    assert model(torch.randn(1, 4, side, side, 3)).shape == (1, 4, 18)
    with pytest.raises(SpottingError, match=r"model\.shift=none"):
        network(f"model.backbone={backbone}")


def test_weights_can_come_from_a_file(tmp_path):
    plain = network("model.backbone=test_resnet", "model.shift=none").backbone
    torch.save(plain.state_dict(), tmp_path / "weights.pth")
    loaded = network("model.backbone=test_resnet", f"model.pretrained={tmp_path}/weights.pth")
    assert torch.equal(loaded.backbone.layer1[0].conv1.conv.weight, plain.layer1[0].conv1.weight)
