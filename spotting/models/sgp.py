"""T-DEED's head: an encoder-decoder of scalable-granularity perception (SGP) layers.

Inside, tensors are [clips, channels, steps].
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_max_pool1d, gelu, interpolate

from spotting.models.plugins import require_positive

GROUPS = 16


class SGPMixer(nn.Module):
    """Halves time `levels` times, and mixes each level back in on the way up.

    A learned table of positions ties it to clips of `steps` frames.
    """

    def __init__(
        self, channels: int, *, steps: int, levels: int, kernel: int, ratio: float
    ) -> None:
        super().__init__()
        require_positive(levels=levels, kernel=kernel)
        if kernel % 2 == 0 or ratio <= 0:
            raise ValueError("kernel must be odd, and ratio above 0")
        if channels % GROUPS:
            raise ValueError(f"the backbone's width, {channels}, is not a multiple of {GROUPS}")
        sizes = channels, kernel, round((kernel + 1) * ratio) | 1
        self.width = channels
        self.positions = nn.Parameter(torch.randn(steps, channels) / steps)
        self.blocks = nn.ModuleList(_Block(*sizes) for _ in range(2 * levels + 1))
        self.mixers = nn.ModuleList(_Mixer(*sizes) for _ in range(levels))  # the finest first

    def forward(self, features: Tensor) -> Tensor:
        x, skips, blocks = (features + self.positions).mT, [], iter(self.blocks)
        for _ in self.mixers:
            skips.append(next(blocks)(x))
            x = adaptive_max_pool1d(skips[-1], math.ceil(x.shape[-1] / 2))
        x = next(blocks)(x)
        for mixer in reversed(self.mixers):
            x = next(blocks)(mixer(skips.pop(), x))
        return x.mT


class _Block(nn.Module):
    def __init__(self, channels: int, kernel: int, wide: int) -> None:
        super().__init__()
        self.own = _Terms(channels, kernel, wide)
        self.feed = _feed_forward(channels)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.own.normed(x)
        x = x + normed + self.own.window(normed) + self.own.instant(normed)
        return x + self.feed(x)


class _Mixer(nn.Module):
    def __init__(self, channels: int, kernel: int, wide: int) -> None:
        super().__init__()
        self.fine, self.coarse = _Terms(channels, kernel, wide), _Terms(channels, kernel, wide)
        self.join = _conv(6 * channels, channels, 1, groups=1)
        self.feed = _feed_forward(channels)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        fine, coarse = self.fine.normed(fine), self.coarse.normed(coarse)
        coarse = interpolate(coarse, fine.shape[-1], mode="linear", align_corners=True)
        windows = self.fine.window(fine), self.coarse.window(coarse)
        instants = self.fine.instant(fine), self.coarse.instant(coarse)
        x = gelu(self.join(torch.cat([*windows, *instants, fine, coarse], dim=1)))
        return x + self.feed(x)


class _Terms(nn.Module):
    """Two views of a sequence, channel by channel: each step's surroundings, and itself."""

    def __init__(self, channels: int, kernel: int, wide: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.near, self.far, self.window_gate, self.point, self.clip_gate = (
            _conv(channels, channels, size, groups=channels)
            for size in (kernel, wide, kernel, 1, 1)
        )

    def normed(self, x: Tensor) -> Tensor:
        return self.norm(x.mT).mT

    def window(self, x: Tensor) -> Tensor:
        return (self.near(x) + self.far(x)) * self.window_gate(x)

    def instant(self, x: Tensor) -> Tensor:
        return self.point(x) * self.clip_gate(x.mean(-1, keepdim=True)).relu()


def _conv(inputs: int, outputs: int, kernel: int, *, groups: int) -> nn.Conv1d:
    conv = nn.Conv1d(inputs, outputs, kernel, padding=kernel // 2, groups=groups)
    assert conv.bias is not None
    nn.init.normal_(conv.weight, std=0.1)
    nn.init.zeros_(conv.bias)
    return conv


def _feed_forward(channels: int) -> nn.Module:
    return nn.Sequential(
        nn.GroupNorm(GROUPS, channels),
        nn.Conv1d(channels, 4 * channels, 1),
        nn.GELU(),
        nn.Conv1d(4 * channels, channels, 1),
    )
