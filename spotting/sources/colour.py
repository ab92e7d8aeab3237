"""From decoded pictures to upright RGB of the wanted size, as PyAV does it on the CPU."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from spotting.video.picture import Picture, Size

# The weights of red and blue in luma, by FFmpeg's AVColorSpace. Untagged video counts as BT.601.
BT601 = (0.299, 0.114)
WEIGHTS = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}


def upright_rgb(ycbcr: Tensor, picture: Picture, size: Size) -> Tensor:
    """uint8 YCbCr [n, H, W, 3] as stored, to uint8 RGB [n, *size, 3]."""
    red, blue = WEIGHTS.get(picture.matrix, BT601)
    green = 1 - red - blue
    matrix = torch.tensor(
        [
            [1, 1, 1],
            [0, -2 * blue * (1 - blue) / green, 2 * (1 - blue)],
            [2 * (1 - red), -2 * red * (1 - red) / green, 0],
        ]
    )
    zero = torch.tensor([0.0 if picture.full_range else 16, 128, 128])
    if not picture.full_range:
        matrix *= 255 / torch.tensor([[219], [224], [224]])
    pixels = _scaled(ycbcr, size.turned(picture.quarter_turns))
    rgb = (pixels - zero.to(pixels.device)) @ matrix.to(pixels.device)
    return _quantised(rgb).rot90(picture.quarter_turns, (1, 2))


def resized(rgb: Tensor, size: Size) -> Tensor:
    if rgb.shape[1:3] == size:
        return rgb
    return torch.cat([_quantised(_scaled(few, size)) for few in rgb.split(16)])


def _scaled(pixels: Tensor, size: Size) -> Tensor:
    if pixels.shape[1:3] == size:
        return pixels.float()
    planes = pixels.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    return interpolate(planes, size, mode="bilinear", antialias=True).permute(0, 2, 3, 1)


def _quantised(pixels: Tensor) -> Tensor:
    return pixels.round_().clamp_(0, 255).to(torch.uint8, memory_format=torch.contiguous_format)
