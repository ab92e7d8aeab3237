"""3 x 3 convolutions over few channels: narrow groups, and the gates of a shift.

cuDNN pads these to tiles many times their width.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from triton import cdiv

from spotting.kernels import conv_kernels as kernels
from spotting.kernels.memo import from_weights

TILE = 16  # a group's width must divide it
FORWARD = {"ROWS": 64, "num_warps": 1, "num_stages": 1}
SPREAD = {"TILE": 32, "ROWS": 64, "num_warps": 4, "num_stages": 1}
FILTERS = {"ROWS": 64, "num_warps": 1, "num_stages": 1}
PROGRAMS = 4096  # among which the gradient of the filters is split


class Conv(NamedTuple):
    """Padded and without bias, for weights in torch's layout. Only groups may have a stride."""

    stride: int = 1
    groups: int = 1

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        frames, height, width, _ = x.shape
        out = x.new_empty(frames, cdiv(height, self.stride), cdiv(width, self.stride), len(weight))
        return self._convolve(x, self._filters(weight, x.dtype), out)

    def input_grad(self, grad: Tensor, weight: Tensor, shape: torch.Size) -> Tensor:
        filters = self._dense(self._blocks(weight).flip(0, 1).transpose(2, 3), grad.dtype)
        x_grad = grad.new_empty(shape)
        if self.stride == 1:
            return self._convolve(grad, filters, x_grad)
        programs = cdiv(grad.shape[:3].numel(), SPREAD["ROWS"]) * cdiv(shape[3], SPREAD["TILE"])
        launch = kernels.spread[(programs,)]
        launch(grad, filters, x_grad, *shape[:3], shape[3] // 8, **SPREAD)
        return x_grad

    def weight_grad(self, x: Tensor, grad: Tensor) -> Tensor:
        inputs, outputs = x.shape[3], grad.shape[3]
        dense = x.new_zeros(3, 3, inputs, outputs, dtype=torch.float32)
        across, down = 3 if self.groups > 1 else 3 * cdiv(inputs, TILE), cdiv(outputs, TILE)
        shares = min(PROGRAMS // (across * down), grad.shape[:3].numel() // (8 * FILTERS["ROWS"]))
        launch = kernels.correlate[across, down, max(1, shares)]
        launch(x, grad, dense, *self._layout(x, grad), **FILTERS)
        return self._diagonal(dense).permute(4, 3, 2, 0, 1).flatten(0, 1)

    def _convolve(self, x: Tensor, filters: Tensor, out: Tensor) -> Tensor:
        programs = cdiv(out.shape[:3].numel(), FORWARD["ROWS"]) * cdiv(out.shape[3], TILE)
        kernels.convolve[(programs,)](x, filters, out, *self._layout(x, out), **FORWARD)
        return out

    def _layout(self, x: Tensor, out: Tensor) -> tuple[int, ...]:
        sizes = *x.shape[:3], x.shape[3] // 8, *out.shape[1:3], out.shape[3] // 8
        return *sizes, self.stride, int(self.groups > 1), TILE

    @from_weights
    def _filters(self, weight: Tensor, dtype: torch.dtype) -> Tensor:
        return self._dense(self._blocks(weight), dtype)

    def _blocks(self, weight: Tensor) -> Tensor:
        """[3, 3, a group's inputs, its outputs, groups]"""
        return weight.unflatten(0, (self.groups, -1)).permute(3, 4, 2, 1, 0)

    def _dense(self, blocks: Tensor, dtype: torch.dtype) -> Tensor:
        inputs, outputs = (self.groups * size for size in blocks.shape[2:4])
        dense = blocks.new_zeros(3, 3, inputs, outputs, dtype=dtype)
        self._diagonal(dense).copy_(blocks)
        return dense

    def _diagonal(self, dense: Tensor) -> Tensor:
        split = dense.unflatten(3, (self.groups, -1)).unflatten(2, (self.groups, -1))
        return split.diagonal(dim1=2, dim2=4)


def narrow_conv(x: Tensor, layer: torch.nn.Conv2d) -> Tensor:
    return _NarrowConv.apply(x, layer.weight, Conv(layer.stride[0], layer.groups))


class _NarrowConv(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, conv: Conv) -> Tensor:
        context.save_for_backward(x, weight)
        context.conv = conv
        return conv.forward(x, weight)

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        (x, weight), conv, grad = context.saved_tensors, context.conv, grad.contiguous()
        return conv.input_grad(grad, weight, x.shape), conv.weight_grad(x, grad), None
