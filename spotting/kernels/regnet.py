"""timm's RegNet, run through the kernels."""

from typing import Any

import torch
from timm.layers import BatchNormAct2d, ConvNormAct, SEModule
from timm.models.regnet import Bottleneck, RegNet
from torch import Tensor, nn
from torch.nn.functional import conv2d
from torch.nn.utils import fuse_conv_bn_weights

from spotting.kernels import mix
from spotting.kernels.conv import TILE, narrow_conv
from spotting.kernels.memo import from_weights
from spotting.kernels.norm import LINEAR, RELU, norm_act, norm_excite
from spotting.kernels.shift import gate_shift
from spotting.models.shifts import GSF, GSM

_cast = from_weights(Tensor.to)
_without_interleaving = from_weights(GSM.weights_without_interleaving)


def supports(backbone: nn.Module) -> bool:
    """Whether it is a RegNetX or RegNetY with nothing in it that `features` leaves out."""
    if type(backbone) is not RegNet or not isinstance(backbone.stem, ConvNormAct):
        return False
    norms = [m for m in backbone.modules() if isinstance(m, nn.BatchNorm2d | nn.GroupNorm)]
    blocks: list[Any] = list(_blocks(backbone))
    return (
        backbone.stem.conv.weight.shape == mix.STEM
        and isinstance(backbone.final_conv, nn.Identity)
        and all(isinstance(norm, nn.BatchNorm2d) and norm.momentum is not None for norm in norms)
        and all(
            isinstance(block, Bottleneck)
            and isinstance(block.conv2.bn, BatchNormAct2d)
            and isinstance(block.act3, nn.ReLU)
            and isinstance(block.drop_path, nn.Identity)
            and isinstance(block.downsample, nn.Identity | ConvNormAct)
            and block.conv2.conv.dilation == (1, 1)
            and block.conv2.out_channels % 8 == 0
            for block in blocks
        )
    )


def features(backbone: Any, frames: Tensor) -> Tensor:
    """From [frames, H, W, 3] to one float32 vector a frame."""
    x = mix.mix(frames, backbone.stem.conv.weight, backbone.stem.bn, RELU)
    for block in _blocks(backbone):
        x = _block(block, x)
    counters = [
        norm.num_batches_tracked
        for norm in (_fused_modules(backbone) if backbone.training else ())
        if isinstance(norm, nn.BatchNorm2d)
        and norm.training
        and norm.num_batches_tracked is not None
    ]
    if counters:
        torch._foreach_add_(counters, 1)
    if backbone.head.global_pool.pool_type == "avg":  # timm's would turn the gradient's layout
        x = x.mean((1, 2), keepdim=True)
    return backbone.head(x.permute(0, 3, 1, 2)).float()


def _fused_modules(backbone: nn.Module) -> list[nn.Module]:
    """GSF runs as a plain module, so its norm counts its own batches."""
    plain = {module.norm for module in backbone.modules() if isinstance(module, GSF)}
    return [module for module in backbone.modules() if module not in plain]


def _blocks(backbone: nn.Module) -> list[nn.Module]:
    stages = (backbone.get_submodule(f"s{number}") for number in (1, 2, 3, 4))
    return [block for stage in stages for block in stage.children()]


def _block(block: Any, x: Tensor) -> Tensor:
    stride = block.conv2.conv.stride[0]
    shift, first = getattr(block.conv1, "shift", None), block.conv1
    if shift is not None:
        first = first.conv
    weight = first.conv.weight
    if isinstance(shift, GSM):
        x, shortcut = gate_shift(x, shift, stride)
        weight, stride = _without_interleaving(shift, weight), 1
    else:
        shortcut = x
        if shift is not None:
            x = shift(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    if isinstance(block.downsample, ConvNormAct):
        projection = block.downsample
        shortcut = _pointwise(
            shortcut if stride == 1 else shortcut[:, ::stride, ::stride],
            projection.conv.weight,
            projection.bn,
            LINEAR,
        )

    x = _pointwise(x, weight, first.bn, RELU)
    grouped = block.conv2.conv
    if grouped.groups > 1 and TILE % grouped.weight.shape[1] == 0:
        x = narrow_conv(x, grouped)
    else:
        x = _wide_conv(x, grouped.weight, grouped.stride[0], grouped.groups)
    if isinstance(block.se, SEModule):
        x = norm_excite(x, block.conv2.bn, block.se.fc1, block.se.fc2)
    else:
        x = norm_act(x, block.conv2.bn, RELU)
    return _pointwise(x, block.conv3.conv.weight, block.conv3.bn, RELU, shortcut)


def _pointwise(
    x: Tensor, weight: Tensor, norm: nn.BatchNorm2d, floor: float, residual: Tensor | None = None
) -> Tensor:
    """A 1 x 1 convolution and its norm. Without gradients, they are a single matrix product."""
    if norm.training or torch.is_grad_enabled() or residual is not None:
        if mix.suits(weight, x.dtype):
            return mix.mix(x, weight, norm, floor, residual)
        return norm_act(_wide_conv(x, weight), norm, floor, residual)
    matrix, bias = _folded(weight, norm, x.dtype)
    product = torch._addmm_activation if floor == RELU else torch.addmm
    return product(bias, x.flatten(0, 2), matrix.T).unflatten(0, x.shape[:3])


@from_weights
def _folded(weight: Tensor, norm: Any, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    statistics = norm.running_mean, norm.running_var, norm.eps
    folded, bias = fuse_conv_bn_weights(weight, None, *statistics, norm.weight, norm.bias)
    return folded.flatten(1).to(dtype), bias.to(dtype)


def _wide_conv(x: Tensor, weight: Tensor, stride: int = 1, groups: int = 1) -> Tensor:
    """cuDNN is already as quick as memory allows for these."""
    padding = weight.shape[-1] // 2
    out = conv2d(x.permute(0, 3, 1, 2), _cast(weight, x.dtype), None, stride, padding, 1, groups)
    return out.permute(0, 2, 3, 1).contiguous()
