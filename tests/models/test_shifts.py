import copy

import pytest
import torch

from spotting.models.shifts import GSF, TSM, GateShift, staggered
from tests.models.test_models import network


@pytest.mark.parametrize(
    ("backbone", "stages", "names"),
    [
        ("regnety_002", "[1,2]", ["s1.b1", "s2.b1"]),
        ("resnet18", "[3]", ["layer3.0", "layer3.1"]),
        ("convnext_atto", "[4]", ["stages.3.blocks.0", "stages.3.blocks.1"]),
    ],
)
def test_shifts_go_only_into_the_chosen_stages(backbone, stages, names):
    model = network(f"model.backbone={backbone}", "model.shift=gsf", f"model.shift_stages={stages}")
    shifted = [name for name, part in model.backbone.named_modules() if isinstance(part, GateShift)]
    assert [name.rsplit(".", 2)[0] for name in shifted] == names


@pytest.mark.parametrize("shift", ["tsm", "tsm_skip"])
def test_only_tsm_skip_shifts_the_skip_path(shift):
    block = network(f"model.shift={shift}").backbone.s3.b2  # new, so it is all skip path
    frames = torch.rand(4, 152, 2, 2)
    expected = TSM(152, steps=4)(frames) if shift == "tsm_skip" else frames
    torch.testing.assert_close(block(frames), expected)


def test_gsf_takes_bfloat16_without_autocast_as_the_kernels_pass_it():
    torch.manual_seed(0)
    module = GSF(24, steps=3)
    frames = torch.randn(6, 4, 4, 24).bfloat16().permute(0, 3, 1, 2)
    rough = module(frames)
    assert rough.dtype == torch.bfloat16
    assert rough.is_contiguous(memory_format=torch.channels_last)
    torch.testing.assert_close(rough.float(), module(frames.float()), atol=0.05, rtol=0)


@pytest.mark.triton
def test_the_kernels_run_gsf_as_it_is_and_refuse_a_shifted_skip_path():
    pytest.importorskip("triton")
    from spotting.kernels import regnet
    from tests.kernels import test_kernels as kernels

    assert not regnet.supports(network("model.shift=tsm_skip", "model.shift_stages=[4]").backbone)
    torch.manual_seed(0)
    backbone = kernels.network("model.shift=gsf").backbone
    assert regnet.supports(backbone)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        x = torch.randn(6, 3, 5, 24)
        kernels.agree(backbone.s2.b1, x, regnet._block, torch.nn.Module.__call__)


@pytest.mark.slow
@pytest.mark.triton
def test_the_whole_fused_backbone_agrees_with_gsf_in_some_stages():
    pytest.importorskip("triton")
    from spotting.kernels import regnet
    from tests.kernels import test_kernels as kernels

    torch.manual_seed(0)
    plain = kernels.network("model.shift=gsf", "model.shift_stages=[3,4]").backbone
    fused, frames = copy.deepcopy(plain), torch.randn(3, 40, 70, 3, device=kernels.DEVICE)
    assert kernels.error(regnet.features(fused, frames), plain(frames.permute(0, 3, 1, 2))) < 2e-2
    counts = [count for name, count in fused.named_buffers() if name.endswith("batches_tracked")]
    assert {int(count) for count in counts} == {1}


def test_staggering_takes_red_from_before_and_blue_from_after_within_a_clip():
    clips = torch.arange(6.0).view(2, 3, 1, 1, 1).expand(2, 3, 1, 1, 3)
    expected = torch.tensor([[0, 0, 1], [0, 1, 2], [1, 2, 2]])
    assert staggered(clips)[:, :, 0, 0].tolist() == [expected.tolist(), (3 + expected).tolist()]
