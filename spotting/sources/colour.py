"""From decoded pictures to upright RGB of the wanted size, as PyAV does it on the CPU."""

from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from spotting.video.picture import Picture, Size

# The weights of red and blue in luma, by FFmpeg's AVColorSpace. Untagged video counts as BT.601.
BT601 = (0.299, 0.114)
WEIGHTS = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
MATRICES = {2, 5, 6, *WEIGHTS}  # that are converted here


def upright(pixels: Tensor, picture: Picture, size: Size, *, ycbcr: bool) -> Tensor:
    """uint8 RGB or YCbCr [n, H, W, 3] as stored, to uint8 RGB [n, *size, 3]."""
    pixels = _scaled(pixels, size.turned(picture.quarter_turns))
    if ycbcr:
        conversion = _conversion(picture.matrix, picture.full_range, pixels.device)
        pixels = (pixels - conversion[3]) @ conversion[:3]
    turned = _quantised(pixels).rot90(picture.quarter_turns, (1, 2))
    return turned.flip(2) if picture.mirrored else turned


def resized(rgb: Tensor, size: Size) -> Tensor:
    if rgb.shape[1:3] == size:
        return rgb
    return torch.cat([_quantised(_scaled(few, size)) for few in rgb.split(16)])


@cache
def _conversion(matrix: int, full_range: bool, device: torch.device) -> Tensor:
    """Three rows that turn Y, Cb and Cr into RGB, and a fourth with the zero of each."""
    red, blue = WEIGHTS.get(matrix, BT601)
    green = 1 - red - blue
    luma, chroma = (1, 2) if full_range else (255 / 219, 2 * 255 / 224)
    from_blue, from_red = chroma * (1 - blue), chroma * (1 - red)
    rows = [
        [luma, luma, luma],
        [0, -from_blue * blue / green, from_blue],
        [from_red, -from_red * red / green, 0],
        [0 if full_range else 16, 128, 128],
    ]
    return torch.tensor(rows, dtype=torch.float32, device=device)


def _scaled(pixels: Tensor, size: Size) -> Tensor:
    if pixels.shape[1:3] == size:
        return pixels.float()
    planes = pixels.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    return interpolate(planes, size, mode="bilinear", antialias=True).permute(0, 2, 3, 1)


def _quantised(pixels: Tensor) -> Tensor:
    return pixels.round_().clamp_(0, 255).to(torch.uint8, memory_format=torch.contiguous_format)
