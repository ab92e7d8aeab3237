"""3 x 3 convolutions over few channels: narrow groups, and the gates of a shift.

cuDNN pads these to tiles many times their width.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from triton import cdiv

from spotting.kernels import conv_kernels as kernels
from spotting.kernels.jit import Kernel
from spotting.kernels.memo import from_weights

TILE: int = kernels.TILE.value
# By stride.
FORWARD = {1: {"ROWS": 32, "num_warps": 1}, 2: {"ROWS": 64, "num_warps": 2}}
FILTERS = {1: {"ROWS": 64, "num_warps": 1}, 2: {"ROWS": 32, "num_warps": 1, "num_stages": 2}}
SPREAD = {"WIDE": 32, "ROWS": 64, "num_warps": 2, "num_stages": 1}


class Conv(NamedTuple):
    """Padded and without bias, for weights in torch's layout. Only groups may have a stride."""

    stride: int = 1
    groups: int = 1

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        return self._convolve(x, self._filters(weight, x.dtype))

    def input_grad(self, grad: Tensor, weight: Tensor, shape: torch.Size) -> Tensor:
        filters = self._dense(self._blocks(weight).flip(0, 1).transpose(2, 3), grad.dtype)
        if self.stride == 1:
            return self._convolve(grad, filters)
        x_grad = grad.new_empty(shape)
        programs = cdiv(grad.shape[:3].numel(), SPREAD["ROWS"]) * cdiv(shape[3], SPREAD["WIDE"])
        launch = kernels.spread[(programs,)]
        launch(grad, filters, x_grad, *shape[:3], shape[3] // 8, **SPREAD)
        return x_grad

    def weight_grad(self, x: Tensor, grad: Tensor) -> Tensor:
        dense = x.new_zeros(3, 3, x.shape[3], grad.shape[3], dtype=torch.float32)
        self._walk(kernels.correlate, FILTERS[self.stride], x, grad, dense)
        return self._diagonal(dense).permute(4, 3, 2, 0, 1).flatten(0, 1)

    def _convolve(self, x: Tensor, filters: Tensor) -> Tensor:
        places = x[:, :: self.stride, :: self.stride].shape[:3]
        parts = x.new_empty(self._parts(x), *places, filters.shape[3])
        self._walk(kernels.convolve, FORWARD[self.stride], x, filters, parts)
        return parts.sum(0) if len(parts) > 1 else parts[0]

    def _walk(self, kernel: Kernel, shape: dict[str, int], x: Tensor, *others: Tensor) -> None:
        (frames, height, width, inputs), outputs = x.shape, others[0].shape[3]
        blocks = cdiv(frames * cdiv(width, self.stride), shape["ROWS"])
        launch = kernel[(blocks * self._parts(x) * cdiv(outputs, TILE),)]
        sizes = frames, height, width, inputs // 8, outputs // 8
        launch(x, *others, *sizes, int(self.groups > 1), self.stride, **{"num_stages": 1} | shape)

    def _parts(self, x: Tensor) -> int:
        """The tiles of inputs that an output reads."""
        return 1 if self.groups > 1 else cdiv(x.shape[3], TILE)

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
