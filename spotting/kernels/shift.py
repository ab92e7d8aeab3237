"""Gate-shift, joined with the fork to a block's shortcut."""

from typing import Any

import torch
from torch import Tensor
from triton import cdiv

from spotting.kernels import shift_kernels as kernels
from spotting.kernels.conv import Conv
from spotting.kernels.memo import from_weights
from spotting.kernels.norm import RELU, Normed
from spotting.models.shifts import GSM

ROWS, TILE = 32, 32
NARROW_ROWS = 256

_dense_gate = from_weights(GSM.dense_gate)


def gate_shift(x: Tensor, gsm: GSM, stride: int) -> tuple[Tensor, Tensor]:
    """The shifted x, and x at every `stride`-th pixel.

    The channels are not interleaved: the caller does that to the next layer's weights instead.
    """
    weight = _dense_gate(gsm, cdiv(gsm.width, 8) * 8)
    return _GateShift.apply(x, gsm, stride, weight, gsm.gate_bias, gsm.norm.weight, gsm.norm.bias)


class _GateShift(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, x: Tensor, gsm: GSM, stride: int, weight: Tensor, bias: Tensor, *_: Tensor
    ) -> tuple[Tensor, Tensor]:
        frames, height, width, channels = x.shape
        count = frames * height * width
        sizes = count, height * width, gsm.steps

        head = Normed.of(x[..., : weight.shape[1]], gsm.norm)
        active = head.apply(RELU)
        gates = x.new_empty(2, count, dtype=torch.float32)
        launch = kernels.open_gates[(cdiv(count, NARROW_ROWS),)]
        launch(Conv().forward(active, weight), bias, gates, *sizes, ROWS=NARROW_ROWS)

        out = torch.empty_like(x)
        halved = x.new_empty(x[:, ::2, ::2].shape) if stride == 2 else None
        launch = kernels.move[(cdiv(count, ROWS) * cdiv(channels, TILE),)]
        launch(x, gates, out, halved, *sizes, width, channels // 8, gsm.width // 2, ROWS, TILE)

        context.save_for_backward(head.x, head.table, active, weight, gates)
        context.details = head.share, sizes, stride, gsm.width
        return out, x.view_as(x) if halved is None else halved

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> Any:
        grad, shortcut_grad = (each.contiguous() for each in grads)
        head_x, table, active, weight, gates = context.saved_tensors
        share, sizes, stride, moving = context.details
        head, count = Normed(head_x.contiguous(), table, share), sizes[0]
        _, _, width, channels = grad.shape
        layout = channels // 8, moving // 2

        blame, maps_grad = torch.empty_like(gates), grad.new_empty(*grad.shape[:3], 8)
        tile = 8 if moving <= 8 else TILE
        rows = ROWS * TILE // tile
        launch = kernels.blame_gates[(cdiv(count, rows),)]
        launch(head.x, grad, gates, blame, *sizes, *layout, rows, tile)
        kernels.blame_maps[(cdiv(count, NARROW_ROWS),)](blame, maps_grad, *sizes, ROWS=NARROW_ROWS)

        weight_grad = Conv().weight_grad(active, maps_grad)
        active_grad = Conv().input_grad(maps_grad, weight, active.shape)
        totals = head.project(active_grad, RELU)
        head_grad = head.retreat(active_grad, totals, RELU)

        x_grad = torch.empty_like(grad)
        launch = kernels.move_back[(cdiv(count, ROWS) * cdiv(channels, TILE),)]
        launch(
            grad,
            gates,
            head_grad,
            shortcut_grad,
            x_grad,
            *sizes,
            width,
            stride - 1,
            *layout,
            ROWS,
            TILE,
        )
        return x_grad, None, None, weight_grad, blame.sum(1), totals[1, :moving], totals[0, :moving]
