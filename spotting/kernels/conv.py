"""3 x 3 convolutions over few channels: the stem, narrow groups and the gates of a shift.

cuDNN pads these to wide tiles. Here one row of three taps is a small matrix product, and a tile
of grouped channels reads only its own inputs. Filters are dense, [3, 4, inputs, outputs], where
the fourth tap of a row is zero, since tiles come in powers of two.
"""

from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from spotting.kernels.jit import kernel

GROUP_TILE = 16  # a group's width must divide it
FORWARD = {"ROWS": 128, "num_warps": 4, "num_stages": 1}
FILTERS = {"ROWS": 128, "num_warps": 4, "num_stages": 1}
PROGRAMS = 4096  # among which the gradient of the filters is split


@triton.jit
def _locate(pixels: tl.tensor, height: tl.int32, width: tl.int32) -> tl.tuple:
    lines = pixels.to(tl.uint32) // width.to(tl.uint32)
    frames = (lines // height.to(tl.uint32)).to(tl.int32)
    return frames, lines.to(tl.int32) - frames * height, pixels - lines.to(tl.int32) * width


@triton.jit
def _columns(first: tl.int32, TILE: tl.constexpr) -> tl.tuple:
    """The tap and the input channel of each column of a row of taps."""
    columns = tl.arange(0, 4 * TILE)
    return columns // TILE, first + columns % TILE


@kernel
def _convolve(
    x: tl.tensor, filters: tl.tensor, out: tl.tensor,
    frames: tl.int32, height: tl.int32, width: tl.int32, units: tl.int32,
    out_height: tl.int32, out_width: tl.int32, out_octets: tl.int32,
    stride: tl.int32, spread: tl.int32, grouped: tl.int32,
    UNIT: tl.constexpr, TILE: tl.constexpr, OUT_TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """With `spread` 1, x stands on every other pixel, which is the gradient of a stride of 2.

    A program then takes even or odd lines alone, since they meet different rows of the filter.
    """
    channels, out_channels = units * UNIT, out_octets * 8
    tiles = tl.cdiv(out_channels, OUT_TILE)
    first_output, block = tl.program_id(0) % tiles * OUT_TILE, tl.program_id(0) // tiles
    outputs = first_output + tl.arange(0, OUT_TILE)[None, :]
    parity = block & spread
    pixels = (block >> spread) * ROWS + tl.arange(0, ROWS)[:, None]
    frame, line, place = _locate(pixels, (out_height + spread) >> spread, out_width)
    line = (line << spread) + parity
    wanted = (frame < frames) & (line < out_height)

    total = tl.zeros((ROWS, OUT_TILE), tl.float32)
    top = spread - parity
    lines = (3 - top + spread) >> spread
    for step in range(lines * tl.where(grouped > 0, 1, tl.cdiv(channels, TILE))):
        row = top + (step % lines << spread)
        taps, inputs = _columns((grouped * first_output // TILE + step // lines) * TILE, TILE)
        y, across = (line * stride + row - 1) >> spread, place * stride + taps[None, :] - 1
        inside = wanted & (y >= 0) & (y < height) & (across >= 0) & (across >> spread < width)
        inside &= (across & spread == 0) & ((taps < 3) & (inputs < channels))[None, :]
        at = ((frame * height + y) * width + (across >> spread)).to(tl.int64) * channels
        patch = tl.load(x + at + inputs[None, :], inside, 0)
        at = ((row * 4 + taps) * channels + inputs)[:, None] * out_channels + outputs
        weights = tl.load(filters + at, (inputs < channels)[:, None] & (outputs < out_channels), 0)
        total = tl.dot(patch, weights, total, input_precision="ieee")
    at = ((frame * out_height + line) * out_width + place).to(tl.int64) * out_channels + outputs
    tl.store(out + at, total, wanted & (outputs < out_channels))


@kernel
def _correlate(
    x: tl.tensor, grad: tl.tensor, filters_grad: tl.tensor,
    frames: tl.int32, height: tl.int32, width: tl.int32, units: tl.int32,
    out_height: tl.int32, out_width: tl.int32, out_octets: tl.int32,
    stride: tl.int32, grouped: tl.int32,
    UNIT: tl.constexpr, TILE: tl.constexpr, OUT_TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """A program sums one row of a tile of the filters' gradient over its share of the pixels."""
    channels, out_channels = units * UNIT, out_octets * 8
    row, first_output = tl.program_id(0) % 3, tl.program_id(1) * OUT_TILE
    outputs = first_output + tl.arange(0, OUT_TILE)[None, :]
    taps, inputs = _columns((grouped * first_output // TILE + tl.program_id(0) // 3) * TILE, TILE)
    real = (taps < 3) & (inputs < channels)

    total = tl.zeros((4 * TILE, OUT_TILE), tl.float32)
    count = frames * out_height * out_width
    for start in range(tl.program_id(2) * ROWS, count, tl.num_programs(2) * ROWS):
        pixels = start + tl.arange(0, ROWS)[:, None]
        frame, line, place = _locate(pixels, out_height, out_width)
        y, across = line * stride + row - 1, place * stride + taps[None, :] - 1
        inside = (pixels < count) & (y >= 0) & (y < height) & (across >= 0) & (across < width)
        at = ((frame * height + y) * width + across).to(tl.int64) * channels + inputs[None, :]
        patch = tl.load(x + at, inside & real[None, :], 0)
        at = pixels.to(tl.int64) * out_channels + outputs
        flow = tl.load(grad + at, (pixels < count) & (outputs < out_channels), 0)
        total = tl.dot(tl.trans(patch), flow, total, input_precision="ieee")
    at = ((row * 4 + taps) * channels + inputs)[:, None] * out_channels + outputs
    tl.atomic_add(filters_grad + at, total, real[:, None] & (outputs < out_channels), sem="relaxed")


class Conv(NamedTuple):
    """A padded 3 x 3 convolution without bias, for weights in torch's layout."""

    stride: int = 1
    groups: int = 1

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        frames, height, width, _ = x.shape
        sides = (triton.cdiv(side, self.stride) for side in (height, width))
        out = x.new_empty(frames, *sides, len(weight))
        return self._run(x, self._dense(self._blocks(weight), x.dtype), out, self.stride, 0)

    def input_grad(self, grad: Tensor, weight: Tensor, shape: torch.Size) -> Tensor:
        filters = self._dense(self._blocks(weight).flip(0, 1).transpose(2, 3), grad.dtype)
        return self._run(grad, filters, grad.new_empty(shape), 1, self.stride - 1)

    def weight_grad(self, x: Tensor, grad: Tensor) -> Tensor:
        sizes, tiles = self._layout(x, grad)
        inputs, outputs = x.shape[-1], grad.shape[-1]
        dense = x.new_zeros(3, 4, inputs, outputs, dtype=torch.float32)
        across = 3 if self.groups > 1 else 3 * triton.cdiv(inputs, tiles["TILE"])
        down = triton.cdiv(outputs, tiles["OUT_TILE"])
        shares = min(PROGRAMS // (across * down), grad.shape[:3].numel() // (8 * FILTERS["ROWS"]))
        launch = _correlate[across, down, max(1, shares)]
        launch(x, grad, dense, *sizes, self.stride, int(self.groups > 1), **tiles, **FILTERS)
        return self._diagonal(dense).permute(4, 3, 2, 0, 1).flatten(0, 1)

    def _run(self, x: Tensor, filters: Tensor, out: Tensor, stride: int, spread: int) -> Tensor:
        sizes, tiles = self._layout(x, out)
        frames, height, width, channels = out.shape
        blocks = triton.cdiv(frames * ((height + spread) >> spread) * width, FORWARD["ROWS"])
        launch = _convolve[((blocks << spread) * triton.cdiv(channels, tiles["OUT_TILE"]),)]
        launch(x, filters, out, *sizes, stride, spread, int(self.groups > 1), **tiles, **FORWARD)
        return out

    def _layout(self, x: Tensor, out: Tensor) -> tuple[tuple[int, ...], dict[str, int]]:
        channels = x.shape[-1]
        if channels < 8:
            unit, tile, out_tile = 1, 4, 32
        elif self.groups > 1:
            unit, tile, out_tile = 8, GROUP_TILE, GROUP_TILE
        else:
            unit, tile, out_tile = 8, min(channels, 16), 16
        sizes = *x.shape[:3], channels // unit, *out.shape[1:3], out.shape[-1] // 8
        return sizes, {"UNIT": unit, "TILE": tile, "OUT_TILE": out_tile}

    def _blocks(self, weight: Tensor) -> Tensor:
        """[3, 3, a group's inputs, its outputs, groups]"""
        return weight.unflatten(0, (self.groups, -1)).permute(3, 4, 2, 1, 0)

    def _dense(self, blocks: Tensor, dtype: torch.dtype) -> Tensor:
        inputs, outputs = (self.groups * size for size in blocks.shape[2:4])
        dense = blocks.new_zeros(3, 4, inputs, outputs, dtype=dtype)
        self._diagonal(dense).copy_(blocks)
        return dense

    def _diagonal(self, dense: Tensor) -> Tensor:
        split = dense[:, :3].unflatten(3, (self.groups, -1)).unflatten(2, (self.groups, -1))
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
        x_grad = conv.input_grad(grad, weight, x.shape) if context.needs_input_grad[0] else None
        return x_grad, conv.weight_grad(x, grad), None
