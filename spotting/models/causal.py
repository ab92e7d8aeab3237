"""A transformer over time in which no step sees a later one, as in AVT (Girdhar & Grauman)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from spotting.models.plugins import require_positive


class Causal(nn.Module):
    """What it gives for a step is its guess of the next step's `standard` features."""

    is_causal = True

    def __init__(
        self, channels: int, *, steps: int, layers: int, width: int, heads: int, dropout: float
    ) -> None:
        super().__init__()
        require_positive(layers=layers, width=width, heads=heads)
        if width % heads:
            raise ValueError("width must be a multiple of heads")
        self.width, self.enter = channels, nn.Linear(channels, width)
        self.places = nn.Parameter(0.02 * torch.randn(steps, width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, heads, 4 * width, dropout, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(layers)
        )
        self.leave = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, channels))
        later = nn.Transformer.generate_square_subsequent_mask(steps)
        self.register_buffer("later", later, persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        states = self.enter(standard(features)) + self.places
        for layer in self.layers:
            states = layer(states, self.later, is_causal=True)
        return self.leave(states)


def standard(features: Tensor) -> Tensor:
    """Of mean 0 and deviation 1, so that a backbone cannot make them easy to guess by shrinking."""
    return layer_norm(features, features.shape[-1:])
