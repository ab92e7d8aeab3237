"""Temporal heads: from features [clips, steps, channels] to [clips, steps, width]."""

from torch import Tensor, nn


class Linear(nn.Module):
    """No temporal model: the classifier sees each frame's features as they are."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.width = channels

    def forward(self, features: Tensor) -> Tensor:
        return features


class GRU(nn.Module):
    """Bidirectional. The hidden state is as wide as the features, up to `most_hidden`."""

    def __init__(self, channels: int, *, layers: int, most_hidden: int) -> None:
        super().__init__()
        hidden = min(channels, most_hidden)
        self.gru = nn.GRU(channels, hidden, layers, batch_first=True, bidirectional=True)
        self.width = 2 * hidden

    def forward(self, features: Tensor) -> Tensor:
        return self.gru(features)[0]
