"""Rendering in plain torch: the CPU's path, and what the kernel is tested against."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample, pad

from spotting.augment.layers import Layer, Layers, Normalize
from spotting.augment.looks import Look, Warp
from spotting.video import Size

LUMA = (0.299, 0.587, 0.114)


def render_into(output: Tensor, samples: Layers, normalize: Normalize) -> None:
    mean = output.new_tensor(normalize.mean, dtype=torch.float32)
    std = output.new_tensor(normalize.std, dtype=torch.float32)
    for sample, layers in zip(output, samples, strict=True):
        total = torch.zeros_like(sample, dtype=torch.float32)
        for layer in layers:
            seen, placed = _overlap(layer, *sample.shape[1:3])
            warp = layer.look.warp(Size(*sample.shape[1:3]))
            pixels = _cropped(layer, seen) if warp is None else _warped(layer, seen, warp)
            pixels = (_coloured(pixels, layer.look) - mean) * (layer.weight / std)
            steps = slice(layer.first, layer.first + len(layer.frames))
            total[steps, *placed] += pixels.flip(2) if layer.look.flip else pixels
        sample.copy_(total)


def _overlap(layer: Layer, height: int, width: int) -> tuple[list[slice], list[slice]]:
    """The part of the frame that the canvas shows, and where on the canvas it lands."""
    top, left = layer.look.top, layer.look.left
    rows = slice(max(0, top), min(layer.frames.shape[1], top + height))
    columns = slice(max(0, left), min(layer.frames.shape[2], left + width))
    start, stop = columns.start - left, columns.stop - left
    across = slice(width - stop, width - start) if layer.look.flip else slice(start, stop)
    return [rows, columns], [slice(rows.start - top, rows.stop - top), across]


def _cropped(layer: Layer, seen: list[slice]) -> Tensor:
    if layer.look.blur <= 0:
        return layer.frames[:, *seen] / 255
    taps = (-0.5 * (torch.arange(-2, 3) / layer.look.blur) ** 2).softmax(0).tolist()
    pixels = pad(layer.frames[:, None] / 255, (0, 0, 2, 2, 2, 2), mode="replicate")[:, 0]
    for axis in (1, 2):
        shifted = [pixels.narrow(axis, at, pixels.shape[axis] - 4) for at in range(5)]
        pixels = taps[0] * shifted[0]
        for tap, neighbours in zip(taps[1:], shifted[1:], strict=True):
            pixels.add_(neighbours, alpha=tap)
    return pixels[:, *seen]


def _warped(layer: Layer, seen: list[slice], warp: Warp) -> Tensor:
    whole = _cropped(layer, [slice(None)] * 2).permute(0, 3, 1, 2)
    rows, columns = np.mgrid[*seen]
    places = np.dstack([rows, columns, np.ones_like(rows)]) @ warp.T
    grid = whole.new_tensor((2 * places + 1) / whole.shape[2:] - 1).flip(-1)
    shown = grid_sample(whole, grid.expand(len(whole), -1, -1, -1), "bilinear", "border", False)
    return shown.permute(0, 2, 3, 1)


def _coloured(pixels: Tensor, look: Look) -> Tensor:
    luma = pixels.new_tensor(LUMA)[:, None]
    if look.hue:
        pixels = _turn_hue(pixels, look.hue)
    if look.saturation != 1:
        pixels = (pixels @ luma).lerp(pixels, look.saturation).clamp(0, 1)
    if look.brightness != 1:
        pixels = (pixels * look.brightness).clamp(0, 1)
    if look.contrast != 1:
        grey = (pixels @ luma).mean((1, 2), keepdim=True)
        pixels = grey.lerp(pixels, look.contrast).clamp(0, 1)
    return pixels


def _turn_hue(pixels: Tensor, turns: float) -> Tensor:
    red, green, blue = pixels.unbind(-1)
    value = red.maximum(green).maximum(blue)
    chroma = value - red.minimum(green).minimum(blue)
    span = chroma.clamp(min=1e-9)
    sixths = torch.where(
        value == red,
        (green - blue) / span,
        torch.where(value == green, 2 + (blue - red) / span, 4 + (red - green) / span),
    )
    places = [(sixths + (6 * turns + offset)) % 6 for offset in (5, 3, 1)]
    return torch.stack([value - chroma * k.minimum(4 - k).clamp(0, 1) for k in places], dim=-1)
