"""The stem and the narrow 1 x 1 convolutions, each with its norm. Their tensors are the largest."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from triton import cdiv, next_power_of_2

from spotting.kernels import mix_kernels as kernels
from spotting.kernels.jit import Kernel
from spotting.kernels.memo import from_weights
from spotting.kernels.norm import LINEAR, running_table, tabulate

STEM = (32, 3, 3, 3)
MOST_BYTES = (256, 128)  # of a pixel's outputs and inputs: a program holds all their weights
MANY = 1 << 16
# The pixels in a tile, a program's warps and stages, and the most programs: for the stem, and for
# matrices of 32 x 32, 32 x 64 and more. Kernels that sum pay for it once a program, so have few.
SHAPES: dict[str, list[tuple[int, ...]]] = {
    "moments": [(32, 1, 3, 4096), (32, 1, 1, 4096), (16, 1, 1, 4096), (64, 8, 3, 512)],
    "apply": [(64, 2, 1, MANY), (64, 2, 1, MANY), (64, 2, 1, MANY), (64, 4, 3, MANY)],
    "project": [(32, 1, 3, 4096), (64, 4, 3, 4096), (64, 4, 3, 1056), (32, 4, 3, 1056)],
    "retreat": [(), (64, 2, 1, MANY), (64, 4, 3, MANY), (64, 4, 3, MANY)],
}


def suits(weight: Tensor, dtype: torch.dtype) -> bool:
    return all(weight.shape[side] * dtype.itemsize <= MOST_BYTES[side] for side in (0, 1))


def mix(
    x: Tensor, weight: Tensor, norm: nn.BatchNorm2d, floor: float, residual: Tensor | None = None
) -> Tensor:
    """No gradient reaches the stem's input."""
    return _Mix.apply(x.contiguous(), residual, weight, norm.weight, norm.bias, norm, floor)


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        residual: Tensor | None,
        weight: Tensor,
        _scale: Tensor,
        _bias: Tensor,
        norm: nn.BatchNorm2d,
        floor: float,
    ) -> Tensor:
        matrix, out = _matrix(weight, x.dtype), x.new_empty(*_places(x), len(weight))
        pixels = out.shape[:3].numel()
        with_inputs = _pairs(matrix, len(matrix))
        if norm.training:
            pivot, sums = x.new_empty(len(weight)), with_inputs.new_zeros(2, len(weight))
            _launch(kernels.moments, x, matrix, pivot, sums, with_inputs)
            table = tabulate(norm, len(weight), pixels, pivot, sums)
        else:
            table = running_table(norm, len(weight))
        _launch(kernels.apply, x, matrix, table, residual, out, floor)
        context.save_for_backward(x, matrix, table, with_inputs, None if residual is None else out)
        context.details = floor, norm.training / pixels, weight.shape
        return out

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        """The product is linear in x, and so all its sums follow from those of x's pairs."""
        x, matrix, table, with_inputs, out = context.saved_tensors
        (floor, share, shape), grad = context.details, grad.contiguous()
        with_flow = _pairs(matrix, shape[0])
        passed = None if out is None else torch.empty_like(grad)
        _launch(kernels.project, x, matrix, table, grad, out, passed, with_flow, floor)
        if passed is not None:
            grad, floor = passed, LINEAR
        scale, _, mean, inverse = table
        standardising = torch.cat([matrix, -mean[None]]) * inverse  # from x and a last 1
        totals = torch.stack([with_flow[-1], (standardising * with_flow).sum(0)])
        with_standardised = (with_inputs[..., None] * standardising[:, None]).sum(0)
        through_batch = (with_standardised * totals[1]).addcmul_(with_inputs[-1:].T, totals[0])
        matrix_grad = with_flow[:-1].sub(through_batch, alpha=share) * scale
        weight_grad = matrix_grad[: shape[1:].numel()].view(*shape[2:], shape[1], shape[0])
        x_grad = None
        if not _is_rgb(x):
            x_grad = torch.empty_like(x)
            _launch(kernels.retreat, x, matrix, table, grad, totals, x_grad, floor, share)
        return x_grad, passed, weight_grad.permute(3, 2, 0, 1), totals[1], totals[0], None, None


def _launch(kernel: Kernel, x: Tensor, matrix: Tensor, *arguments: Any) -> None:
    pixels, (inputs, outputs) = _places(x).numel(), matrix.shape
    kind = 0 if _is_rgb(x) else min(3, _tile(inputs) * _tile(outputs) // 1024)
    rows, warps, stages, programs = SHAPES[kernel.name][kind]
    sizes = pixels, *x.shape[1:3], inputs // 8, outputs // 8
    tiles = _is_rgb(x), _tile(inputs), _tile(outputs), rows
    launch = kernel[(min(programs, cdiv(pixels, 4 * rows)),)]
    launch(x, matrix, *arguments, *sizes, *tiles, num_warps=warps, num_stages=stages)


@from_weights
def _matrix(weight: Tensor, dtype: torch.dtype) -> Tensor:
    """[inputs, outputs], with the stem's 27 inputs filled up to 32."""
    matrix = weight.permute(2, 3, 1, 0).flatten(0, 2)
    return pad(matrix, (0, 0, 0, -len(matrix) % 8)).to(dtype).contiguous()


def _pairs(matrix: Tensor, channels: int) -> Tensor:
    return matrix.new_zeros(len(matrix) + 1, channels, dtype=torch.float32)


def _places(x: Tensor) -> torch.Size:
    return (x[:, ::2, ::2] if _is_rgb(x) else x).shape[:3]


def _is_rgb(x: Tensor) -> bool:
    return x.shape[3] == 3


def _tile(channels: int) -> int:
    return max(32, next_power_of_2(channels))
