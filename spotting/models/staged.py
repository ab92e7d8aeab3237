"""Heads in which each stage refines the class probabilities of the one before."""

import math
from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from spotting.models.plugins import require_positive


class Stage(nn.Module):
    """From [clips, inputs, steps] to its outputs and its features, laid out the same way."""

    def __init__(self, inputs: int, width: int, columns: int, layers: Iterable[nn.Module]) -> None:
        super().__init__()
        self.enter = nn.Conv1d(inputs, width, 1)
        self.layers = nn.ModuleList(layers)
        self.classify = nn.Conv1d(width, columns, 1)

    def forward(self, x: Tensor, earlier: Tensor | None) -> tuple[Tensor, Tensor]:
        x = self.enter(x)
        for layer in self.layers:
            x = layer(x, earlier)
        return self.classify(x), x


class Staged(nn.Module):
    """From features [clips, steps, channels] to outputs [stages, clips, steps, columns].

    The first `logits` columns are the classes, and only they are passed on.
    """

    def __init__(self, stage: Callable[[int], Stage], stages: int, logits: int) -> None:
        super().__init__()
        self.stages, self.logits = nn.ModuleList(map(stage, range(stages))), logits

    def forward(self, features: Tensor) -> Tensor:
        x, earlier, outputs = features.mT, None, []
        for stage in self.stages:
            output, earlier = stage(x, earlier)
            outputs.append(output.mT)
            x = output[:, : self.logits].softmax(1)
        return torch.stack(outputs)


class MSTCN(Staged):
    """Stages of residual convolutions whose dilation doubles (Abu Farha and Gall, 2019)."""

    def __init__(
        self,
        channels: int,
        *,
        logits: int,
        columns: int,
        stages: int,
        layers: int,
        width: int,
        dropout: float,
    ) -> None:
        require_positive(stages=stages, layers=layers, width=width)

        def stage(number: int) -> Stage:
            dilated = (_Dilated(width, 2**depth, dropout) for depth in range(layers))
            return Stage(logits if number else channels, width, columns, dilated)

        super().__init__(stage, stages, logits)


class ASFormer(Staged):
    """MS-TCN's plan with local attention in each layer (Yi et al., 2021).

    The first stage is the encoder. The others take their values from the stage before.
    """

    def __init__(
        self,
        channels: int,
        *,
        logits: int,
        columns: int,
        decoders: int,
        layers: int,
        width: int,
        dropout: float,
        channel_dropout: float,
    ) -> None:
        require_positive(decoders=decoders, layers=layers, width=width)

        def stage(number: int) -> Stage:
            # Later decoders lean ever less on attention, so that errors do not pile up.
            gain = math.exp(-3 * max(0, number - 1))
            attending = (_Attending(width, 2**depth, dropout, gain) for depth in range(layers))
            return Stage(logits if number else channels, width, columns, attending)

        super().__init__(stage, 1 + decoders, logits)
        self.drop_channels = nn.Dropout1d(channel_dropout)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(self.drop_channels(features.mT).mT)


class _Dilated(nn.Module):
    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.spread = nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation)
        self.leave = nn.Sequential(nn.Conv1d(width, width, 1), nn.Dropout(dropout))

    def forward(self, x: Tensor, earlier: Tensor | None) -> Tensor:
        return x + self.leave(self.spread(x).relu())


class _Attending(_Dilated):
    """A step attends as far to either side as the convolution reaches."""

    def __init__(self, width: int, dilation: int, dropout: float, gain: float) -> None:
        super().__init__(width, dilation, dropout)
        self.reach, self.gain = dilation, gain
        inner = (width + 1) // 2
        self.norm = nn.GroupNorm(width, width, affine=False)  # each channel over time
        self.query, self.key, self.value = (nn.Linear(width, inner) for _ in range(3))
        self.widen = nn.Linear(inner, width)

    def forward(self, x: Tensor, earlier: Tensor | None) -> Tensor:
        local = self.spread(x).relu()
        normed = self.norm(local).mT
        steps = torch.arange(x.shape[-1], device=x.device)
        near = (steps[:, None] - steps).abs() <= self.reach
        values = self.value(normed if earlier is None else earlier.mT)
        attended = scaled_dot_product_attention(self.query(normed), self.key(normed), values, near)
        return x + self.leave(local + self.gain * self.widen(attended.relu()).mT)
