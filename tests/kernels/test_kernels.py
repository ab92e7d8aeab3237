"""The kernels against timm's own modules. Without a GPU they run in Triton's interpreter."""

import copy
from collections import Counter

import pytest
import torch
from torch import nn

from spotting.kernels.memo import fixed_weights
from spotting.models import build_network
from tests import recipes

pytest.importorskip("triton")

from spotting.kernels import conv, gru, mix, norm, regnet

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

pytestmark = pytest.mark.triton


@pytest.fixture(autouse=True)
def _exact_and_seeded(monkeypatch):
    monkeypatch.setattr(gru, "PRECISION", "ieee")
    torch.manual_seed(0)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


def error(ours, theirs):
    return ((ours - theirs).norm() / theirs.norm().clamp(min=1e-3)).item()


def network(*overrides, steps=3):
    """With weights that let every path matter: new gates and last norms are all zero."""
    model = build_network(recipes.default("model.pretrained=false", *overrides).model, 5, steps)
    for name, tensor in model.backbone.state_dict().items():
        if "gate_" in name:
            tensor.normal_(std=0.1)
        elif name.endswith(("bn.weight", "norm.weight", "running_var")):
            tensor.uniform_(*(0.1, 0.3) if "conv3.bn.weight" in name else (0.5, 1.5))
        elif name.endswith(("bias", "running_mean")):
            tensor.normal_(std=0.2)
    return model.to(DEVICE)


def agree(module, x, ours, theirs, *, input_grad=True, tolerance=2e-4):
    """Outputs, gradients and running statistics. `ours` takes channels last."""
    results = []
    for run in (ours, lambda m, x: theirs(m, x.permute(0, 3, 1, 2)).movedim(1, -1)):
        twin, given = (
            copy.deepcopy(module).to(DEVICE),
            x.to(DEVICE).clone().requires_grad_(input_grad),
        )
        out = run(twin, given)
        out.backward(torch.randn(out.shape, generator=torch.Generator().manual_seed(1)).to(DEVICE))
        found = {name: parameter.grad for name, parameter in twin.named_parameters()}
        found |= {
            name: buffer for name, buffer in twin.named_buffers() if buffer.is_floating_point()
        }
        results.append(found | {"out": out} | ({"input": given.grad} if input_grad else {}))
    errors = {name: error(results[0][name], expected) for name, expected in results[1].items()}
    assert not {name: size for name, size in errors.items() if not size < tolerance}


@pytest.mark.parametrize("size", [(9, 13), (8, 6), (1, 1)])
@pytest.mark.parametrize(
    ("inputs", "outputs", "groups", "stride"),
    [(24, 24, 3, 2), (56, 56, 7, 1), (32, 32, 2, 2), (8, 8, 1, 1), (40, 8, 1, 1)],
)
def test_narrow_convolutions(size, inputs, outputs, groups, stride):
    layer = nn.Conv2d(inputs, outputs, 3, stride, 1, groups=groups, bias=False)
    x = torch.randn(3, *size, inputs)
    agree(layer, x, lambda m, x: conv.narrow_conv(x, m), nn.Module.__call__)


@pytest.mark.parametrize("size", [(9, 13), (8, 6), (1, 1), (3, 140)])
def test_the_stem(size):
    module, x = network().backbone.stem, torch.randn(3, *size, 3, device=DEVICE)

    def ours(module, x):
        return mix.mix(x, module.conv.weight, module.bn, norm.RELU)

    agree(module, x, ours, nn.Module.__call__, input_grad=False)
    with torch.no_grad():
        assert error(ours(module.eval(), x), module(x.movedim(-1, 1)).movedim(1, -1)) < 1e-4


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(("inputs", "outputs"), [(32, 24), (24, 56), (8, 8)])
def test_narrow_mixes_over_several_programs_and_far_from_zero(inputs, outputs, training):
    layers = nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))
    agree(
        layers.train(training),
        10 + torch.randn(2, 17, 23, inputs),
        lambda m, x: mix.mix(x, m[0].weight, m[1], norm.RELU),
        lambda m, x: m(x).relu(),
    )


@pytest.mark.parametrize(
    ("clips", "steps", "hidden", "layers"), [(2, 5, 24, 2), (17, 2, 137, 1), (1, 1, 8, 1)]
)
def test_the_gru(clips, steps, hidden, layers):
    agree(
        nn.GRU(20, hidden, layers, batch_first=True, bidirectional=True),
        torch.randn(clips, steps, 1, 20),
        lambda m, x: gru.gru(m, x[:, :, 0]),
        lambda m, x: m(x[..., 0].mT)[0].mT,
    )


def test_batch_norm_over_several_pieces_and_far_from_zero():
    x = 50 + torch.randn(2, 37, 41, 40)
    agree(nn.BatchNorm2d(40), x, lambda m, x: norm.norm_act(x, m, norm.LINEAR), nn.Module.__call__)


@pytest.mark.parametrize(
    ("options", "block", "channels", "training"),
    [
        ((), "s1.b1", 32, True),
        ((), "s3.b2", 152, True),
        ((), "s4.b2", 368, True),
        ((), "s3.b1", 56, False),
        (("model.shift=tsm",), "s2.b1", 24, True),
        (("model.shift=none", "model.backbone=regnetx_004"), "s1.b1", 32, True),
        (("model.backbone=regnety_016",), "s1.b2", 48, True),
    ],
)
def test_blocks(options, block, channels, training):
    module = network(*options).backbone.get_submodule(block).train(training)
    agree(module, torch.randn(6, 3, 5, channels), regnet._block, nn.Module.__call__)


def test_compiling_ahead_runs_nothing_and_meets_each_variant_once(monkeypatch):
    model, compiled = network(), []
    model.is_fused, before = True, copy.deepcopy(model.state_dict())
    for kernel in (mix.kernels.moments, conv.kernels.correlate, gru._retreat):
        monkeypatch.setattr(
            kernel.jit, "warmup", lambda name=kernel.name, **_: compiled.append(name)
        )
    model.compile_kernels(torch.bfloat16)
    assert Counter(compiled) == {"moments": 4, "correlate": 2, "_retreat": 1}
    assert all(parameter.grad is None for parameter in model.parameters())
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


def test_only_what_the_kernels_cover_is_supported():
    assert regnet.supports(network().backbone)
    for option in (
        "model.backbone=resnet18",
        "model.backbone=regnetz_005",
        "+model.options.drop_path_rate=0.1",
    ):
        assert not regnet.supports(network(option).backbone)


@pytest.mark.slow
def test_the_whole_backbone():
    x = torch.randn(6, 40, 70, 3)
    agree(
        network().backbone, x, regnet.features, nn.Module.__call__, input_grad=False, tolerance=2e-2
    )


@pytest.mark.gpu
@pytest.mark.parametrize("backbone", ["regnety_002", "regnety_008"])
def test_in_bfloat16_the_kernels_err_no_more_than_plain_torch(backbone):
    plain = network(f"model.backbone={backbone}", "model.dropout=0", steps=10)
    fused = copy.deepcopy(plain)
    fused.fuse()
    assert fused.is_fused
    clips = torch.randn(3, 10, 224, 398, 3, device=DEVICE).bfloat16()

    def run(model, dtype):
        logits = model(clips.to(dtype))
        grads = torch.autograd.grad(logits.square().mean(), list(model.backbone.parameters()))
        return logits, torch.cat([grad.flatten() for grad in grads])

    exact = run(plain, torch.float32)
    for ours, theirs, truth in zip(
        run(fused, torch.bfloat16), run(plain, torch.bfloat16), exact, strict=True
    ):
        assert error(ours, truth) < 1.2 * error(theirs, truth)


@torch.no_grad()
def test_prepared_weights_last_only_while_they_are_fixed():
    block, x = network().backbone.s2.b1.eval(), torch.randn(3, 2, 2, 24, device=DEVICE)
    for _ in range(2):
        expected = block(x.permute(0, 3, 1, 2)).movedim(1, -1)
        with fixed_weights():
            assert all(error(regnet._block(block, x), expected) < 1e-4 for _ in range(2))
        for parameter in block.parameters():
            parameter.mul_(1.5)
