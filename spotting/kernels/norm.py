"""Batch norm with what follows it, as steps that autograd can follow."""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from triton import cdiv

from spotting.kernels import norm_kernels as kernels
from spotting.kernels.jit import Kernel
from spotting.kernels.memo import from_weights

RELU, LINEAR = 0.0, -float("inf")
# For each kernel: the pixels in a piece, the values in a tile, and the warps of a program. Those
# that sum pay for it once a piece, and so take longer ones.
SHAPES = {
    "moments": (512, 1024, 4),
    "project": (256, 1024, 4),
    "apply": (128, 2048, 4),
    "retreat": (128, 2048, 4),
}
LARGE = 1 << 27  # values; from here on, pieces can be long and still fill the GPU


def _launch(
    kernel: Kernel, x: Tensor, *arguments: Any, by_frame: bool = False, **named: int
) -> None:
    pixels, channels = x.shape[:3].numel(), x.shape[3]
    length, values, warps = SHAPES[kernel.name]
    if kernel is kernels.project and x.numel() > LARGE:
        length *= 4
    tile = 8 if channels == 8 else 64 if channels > 32 and kernel is kernels.apply else 32
    length = pixels // len(x) if by_frame else length * max(1, 32 // tile)
    launch = kernel[(cdiv(channels, tile) * cdiv(pixels, length),)]
    sizes = {"pixels": pixels, "length": length, "octets": channels // 8}
    launch(x, *arguments, **named, **sizes, ROWS=values // tile, TILE=tile, num_warps=warps)


def tabulate(
    norm: nn.BatchNorm2d,
    channels: int,
    pixels: int = 0,
    pivot: Tensor | None = None,
    sums: Tensor | None = None,
) -> Tensor:
    table = norm.weight.new_empty(4, channels)
    state = norm.weight, norm.bias, norm.running_mean, norm.running_var
    numbers = float(pixels), norm.momentum, norm.eps, channels, norm.num_features
    kernels.tabulate[(cdiv(channels, 128),)](table, pivot, sums, *state, *numbers, TILE=128)
    return table


running_table = from_weights(tabulate)


class Normed(NamedTuple):
    """A tensor with its statistics, not yet normalised."""

    x: Tensor
    table: Tensor
    share: float

    @classmethod
    def of(cls, x: Tensor, norm: nn.BatchNorm2d) -> Self:
        """`x` may be the first channels of a wider tensor, and have more than `norm` does."""
        if not norm.training:
            return cls(x, running_table(norm, x.shape[3]), 0.0)
        sums = x.new_zeros(2, x.shape[3], dtype=torch.float32)
        copy = None if x.is_contiguous() else x.new_empty(x.shape)  # for the passes to come
        _launch(kernels.moments, x, copy, sums, x_octets=x.stride(2) // 8)
        table = tabulate(norm, x.shape[3], x.shape[:3].numel(), x, sums)
        return cls(x if copy is None else copy, table, 1 / x.shape[:3].numel())

    def apply(
        self, floor: float, residual: Tensor | None = None, gate: Tensor | None = None
    ) -> Tensor:
        x, out = self.x, self.x.new_empty(self.x.shape)
        arguments = x, self.table, residual, gate, out, floor
        _launch(kernels.apply, *arguments, by_frame=gate is not None, x_octets=x.stride(2) // 8)
        return out

    def project(
        self, grad: Tensor, floor: float, out: Tensor | None = None, passed: Tensor | None = None
    ) -> Tensor:
        """[2, C]: the gradients of the bias and the weight."""
        sums = torch.zeros_like(self.table[:2])
        _launch(kernels.project, self.x, self.table, grad, out, passed, sums, floor, 0)
        return sums

    def project_frames(self, grad: Tensor | None) -> Tensor:
        """[frames, 2, C], through a ReLU. One program makes each sum, so it is reproducible."""
        sums = self.table.new_zeros(len(self.x), 2, self.x.shape[3])
        _launch(kernels.project, self.x, self.table, grad, None, None, sums, RELU, 1, by_frame=True)
        return sums

    def retreat(
        self,
        grad: Tensor,
        totals: Tensor,
        floor: float,
        gate: Tensor | None = None,
        pooled_grad: Tensor | None = None,
    ) -> Tensor:
        x_grad = torch.empty_like(grad)
        arguments = self.x, self.table, grad, gate, pooled_grad, totals, x_grad, floor, self.share
        _launch(kernels.retreat, *arguments, by_frame=gate is not None)
        return x_grad


def norm_act(
    x: Tensor, norm: nn.BatchNorm2d, floor: float, residual: Tensor | None = None
) -> Tensor:
    return _NormAct.apply(x, residual, norm.weight, norm.bias, norm, floor)


def norm_excite(x: Tensor, norm: nn.BatchNorm2d, squeeze: nn.Conv2d, excite: nn.Conv2d) -> Tensor:
    """Batch norm, ReLU, and squeeze-and-excitation with these two layers."""
    layers = squeeze.weight.flatten(1), squeeze.bias, excite.weight.flatten(1), excite.bias
    return _NormExcite.apply(x, norm, norm.weight, norm.bias, *layers)


class _NormAct(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        residual: Tensor | None,
        _weight: Tensor,
        _bias: Tensor,
        norm: nn.BatchNorm2d,
        floor: float,
    ) -> Tensor:
        normed = Normed.of(x, norm)
        out = normed.apply(floor, residual)
        context.save_for_backward(x, normed.table, None if residual is None else out)
        context.share, context.floor = normed.share, floor
        return out

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        x, table, out = context.saved_tensors
        normed, grad = Normed(x, table, context.share), grad.contiguous()
        passed = None if out is None else torch.empty_like(grad)
        totals = normed.project(grad, context.floor, out, passed)
        if passed is None:
            x_grad = normed.retreat(grad, totals, context.floor)
        else:
            x_grad = normed.retreat(passed, totals, LINEAR)
        return x_grad, passed, totals[1], totals[0], None, None


class _NormExcite(torch.autograd.Function):
    """The activation before the gate is never stored. Every sum that involves it is a mix of a
    frame's two projections, since it is `bias + weight * standardised x` wherever it is not 0.
    """

    @staticmethod
    def forward(context: Any, x: Tensor, norm: nn.BatchNorm2d, *parameters: Tensor) -> Tensor:
        weight, bias, squeeze, squeeze_bias, excite, excite_bias = parameters
        normed, affine = Normed.of(x, norm), torch.stack([bias, weight])
        means = normed.project_frames(None) / x.shape[1:3].numel()
        pooled = (means * affine).sum(1)
        hidden = linear(pooled, squeeze, squeeze_bias).relu_()
        gate = linear(hidden, excite, excite_bias).sigmoid_()
        context.save_for_backward(
            x, normed.table, affine, means, pooled, hidden, gate, squeeze, excite
        )
        context.share = normed.share
        return normed.apply(RELU, gate=gate)

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        x, table, affine, means, pooled, hidden, gate, squeeze, excite = context.saved_tensors
        normed, grad = Normed(x, table, context.share), grad.contiguous()
        sums = normed.project_frames(grad)
        logit_grad = torch.ops.aten.sigmoid_backward((sums * affine).sum(1), gate)
        hidden_grad = torch.ops.aten.threshold_backward(logit_grad @ excite, hidden, 0)
        pooled_grad = hidden_grad @ squeeze
        totals = (sums * gate[:, None]).addcmul_(means, pooled_grad[:, None]).sum(0)
        x_grad = normed.retreat(grad, totals, RELU, gate, pooled_grad / x.shape[1:3].numel())
        layers = (
            hidden_grad.T @ pooled,
            hidden_grad.sum(0),
            logit_grad.T @ hidden,
            logit_grad.sum(0),
        )
        return x_grad, None, totals[1], totals[0], *layers
