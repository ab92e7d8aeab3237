"""Modules that let a 2D network see neighbouring frames.

Each takes [clips * steps, C, H, W] in channels-last memory and keeps it so. Nothing crosses from
one clip to another, and what comes from beyond a clip's ends is zero.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad


class TSM(nn.Module):
    """An eighth of the channels come from the next frame, and an eighth from the one before."""

    def __init__(self, channels: int, steps: int) -> None:
        super().__init__()
        self.eighth, self.steps = channels // 8, steps

    def forward(self, frames: Tensor) -> Tensor:
        clips = _as_clips(frames, self.steps)
        ahead, behind, rest = clips.tensor_split([self.eighth, 2 * self.eighth], dim=-1)
        return _as_frames(torch.cat([_next(ahead), _previous(behind), rest], dim=-1))


class GateShift(nn.Module):
    """In a quarter of the channels, a learned gate decides what moves in time."""

    def __init__(self, channels: int, steps: int) -> None:
        super().__init__()
        self.width, self.steps = (channels // 4 + 3) // 4 * 4, steps
        self.norm = nn.BatchNorm2d(self.width)
        # A 3 x 3 x 3 filter for each half, laid out for a 2D convolution: [half * time, C, 3, 3].
        self.gate_weight = nn.Parameter(torch.zeros(2 * 3, self.width // 2, 3, 3))
        self.gate_bias = nn.Parameter(torch.zeros(2))

    def forward(self, frames: Tensor) -> Tensor:
        clips = _as_clips(frames, self.steps)
        halves = clips[..., : self.width].unflatten(-1, (2, -1))
        gated = self._gates(frames[:, : self.width])[..., None] * halves
        moved = torch.stack([_next(gated[..., 0, :]), _previous(gated[..., 1, :])], dim=-2)
        mixed = self._join(moved, halves - gated)
        interleaved = mixed.unflatten(-1, (2, -1)).transpose(-1, -2).flatten(-3)
        return _as_frames(torch.cat([interleaved, clips[..., self.width :]], dim=-1))

    def dense_gate(self, channels: int) -> Tensor:
        """The gate as one ungrouped filter, [8, channels, 3, 3], filled up with zeros."""
        first, second = self.gate_weight.chunk(2)
        half, spare = self.width // 2, channels - self.width
        first, second = pad(first, (0, 0, 0, 0, 0, half)), pad(second, (0, 0, 0, 0, half, 0))
        return pad(torch.cat([first, second]), (0, 0, 0, 0, 0, spare, 0, 2))

    def _join(self, moved: Tensor, stayed: Tensor) -> Tensor:
        """Each is [clips, steps, H, W, 2, width / 2], and so is the result."""
        raise NotImplementedError

    def _gates(self, frames: Tensor) -> Tensor:
        """[clips, steps, H, W, 2]. One dense 2D convolution is quicker than a grouped 3D one."""
        active = self.norm(frames.contiguous(memory_format=torch.channels_last)).relu()
        weight = self.dense_gate(self.width).to(active.dtype)  # the fused path has no autocast
        maps = _as_clips(conv2d(active, weight, padding=1), self.steps)
        before, now, after = maps[..., :6].unflatten(-1, (2, 3)).unbind(-1)
        return (_previous(before) + now + _next(after) + self.gate_bias).tanh().to(frames.dtype)


class GSM(GateShift):
    """Gate-shift: what moved is added to what stayed. The gates start shut."""

    def weights_without_interleaving(self, weight: Tensor) -> Tensor:
        """The next layer's weights, for input whose channels were left in their order."""
        moving, rest = weight.tensor_split([self.width], dim=1)
        return torch.cat([moving.unflatten(1, (2, -1, 2)).transpose(2, 3).flatten(1, 3), rest], 1)

    def _join(self, moved: Tensor, stayed: Tensor) -> Tensor:
        return stayed + moved


class GSF(GateShift):
    """Gate-shift-fuse: a learned weight for each channel and frame blends the two parts."""

    def __init__(self, channels: int, steps: int) -> None:
        super().__init__(channels, steps)
        bound = (27 * self.width // 2) ** -0.5  # as torch would start the 3 x 3 x 3 filter
        nn.init.uniform_(self.gate_weight, -bound, bound)
        nn.init.uniform_(self.gate_bias, -bound, bound)
        self.blend = nn.Conv2d(2 * 2, 2, 3, padding=1, groups=2)

    def _join(self, moved: Tensor, stayed: Tensor) -> Tensor:
        means = [part.mean((2, 3), dtype=self.blend.weight.dtype) for part in (moved, stayed)]
        maps = torch.stack(means, dim=3).flatten(2, 3)  # [clips, steps, half * part, channel]
        share = self.blend(maps.permute(0, 2, 3, 1)).sigmoid().permute(0, 3, 1, 2)
        return torch.lerp(stayed, moved, share[:, :, None, None].to(moved.dtype))


def staggered(clips: Tensor) -> Tensor:
    """RGB [clips, steps, H, W, 3] with red from the step before, and blue from the one after.

    What is still keeps its colour and what moves gets fringes, so the first layer sees motion.
    A clip's ends keep their own.
    """
    red, green, blue = clips.unbind(-1)
    earlier, later = (red[:, :1], red[:, :-1]), (blue[:, 1:], blue[:, -1:])
    return torch.stack([torch.cat(earlier, 1), green, torch.cat(later, 1)], -1)


def _as_clips(frames: Tensor, steps: int) -> Tensor:
    return frames.permute(0, 2, 3, 1).unflatten(0, (-1, steps))


def _as_frames(clips: Tensor) -> Tensor:
    return clips.flatten(0, 1).permute(0, 3, 1, 2)


def _next(clips: Tensor) -> Tensor:
    return pad(clips[:, 1:], (0, 0, 0, 0, 0, 0, 0, 1))


def _previous(clips: Tensor) -> Tensor:
    return pad(clips[:, :-1], (0, 0, 0, 0, 0, 0, 1, 0))
