"""RegNet's first convolution: 3 x 3 with a stride of 2, from RGB to 32 channels.

A pixel's 27 inputs are one row of a matrix product. Work comes in stretches of a line.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from spotting.kernels.jit import kernel
from spotting.kernels.norm import RELU, norm_act, running_table

SHAPE = (32, 3, 3, 3)
FORWARD = {"ROWS": 32, "num_warps": 1}
FILTERS = {"ROWS": 32, "num_warps": 1, "num_stages": 1}
PROGRAMS = 4096


@triton.jit
def _stretch(
    x: tl.tensor, number: tl.int32, height: tl.int32, width: tl.int32, ROWS: tl.constexpr
) -> tl.tuple:
    """Its patches, the places of its outputs, and which of those exist."""
    lines, places = tl.cdiv(height, 2), tl.cdiv(width, 2)
    line, start = number // tl.cdiv(places, ROWS), number % tl.cdiv(places, ROWS) * ROWS
    top = line % lines * 2 - 1
    rows, columns = tl.arange(0, ROWS)[:, None], tl.arange(0, 32)[None, :]
    down, along = columns // 9, 6 * start - 3 + columns % 9
    first = x + ((line // lines * height + top).to(tl.int64) + down) * width * 3 + along
    room = tl.where(
        (columns < 27) & (top + down >= 0) & (top + down < height), 3 * width - along, 0
    )
    patches = tl.load(first + 6 * rows, (6 * rows >= -along) & (6 * rows < room), 0)
    return (
        patches,
        (line.to(tl.int64) * places + start + rows) * 32 + columns,
        start + rows < places,
    )


@kernel
def _convolve(
    x: tl.tensor, filters: tl.tensor, table: tl.tensor, out: tl.tensor,
    height: tl.int32, width: tl.int32, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    patches, at, real = _stretch(x, tl.program_id(0), height, width, ROWS)
    inputs, outputs = tl.arange(0, 32)[:, None], tl.arange(0, 32)[None, :]
    weights = tl.load(filters + inputs * 32 + outputs, inputs < 27, 0)
    values = tl.dot(patches, weights, input_precision="ieee")
    if table is not None:
        values = values * tl.load(table + outputs) + tl.load(table + 32 + outputs)
        values = tl.maximum(values, 0, propagate_nan=tl.PropagateNan.ALL)
    tl.store(out + at, values, real)


@kernel
def _correlate(
    x: tl.tensor, grad: tl.tensor, filters_grad: tl.tensor,
    stretches: tl.int32, height: tl.int32, width: tl.int32, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    total = tl.zeros((32, 32), tl.float32)
    for number in range(tl.program_id(0), stretches, tl.num_programs(0)):
        patches, at, real = _stretch(x, number, height, width, ROWS)
        total = tl.dot(
            tl.trans(patches), tl.load(grad + at, real, 0), total, input_precision="ieee"
        )
    inputs = tl.arange(0, 32)[:, None]
    tl.atomic_add(
        filters_grad + inputs * 32 + tl.arange(0, 32)[None, :], total, inputs < 27, sem="relaxed"
    )


def stem(x: Tensor, layer: torch.nn.Conv2d, norm: torch.nn.BatchNorm2d) -> Tensor:
    """With its norm and ReLU, in one pass if nothing is learned. No gradient reaches `x`."""
    if norm.training or torch.is_grad_enabled():
        return norm_act(_StemConv.apply(x, layer.weight), norm, RELU)
    return _forward(x, layer.weight, running_table(norm, SHAPE[0]))


def _forward(x: Tensor, weight: Tensor, table: Tensor | None) -> Tensor:
    frames, height, width, _ = x.shape
    out = x.new_empty(frames, triton.cdiv(height, 2), triton.cdiv(width, 2), 32)
    filters = weight.permute(2, 3, 1, 0).to(x.dtype).contiguous()
    _convolve[(_stretches(out, FORWARD["ROWS"]),)](x, filters, table, out, height, width, **FORWARD)
    return out


def _stretches(out: Tensor, rows: int) -> int:
    return out.shape[:2].numel() * triton.cdiv(out.shape[2], rows)


class _StemConv(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(x)
        return _forward(x, weight, None)

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        (x,), stretches = context.saved_tensors, _stretches(grad, FILTERS["ROWS"])
        filters_grad = x.new_zeros(3, 3, 3, 32, dtype=torch.float32)
        launch = _correlate[(min(PROGRAMS, triton.cdiv(stretches, 8)),)]
        launch(x, grad.contiguous(), filters_grad, stretches, *x.shape[1:3], **FILTERS)
        return None, filters_grad.permute(3, 2, 0, 1)
