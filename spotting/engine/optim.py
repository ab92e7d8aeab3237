"""AdamW, and its learning rate over time."""

import math

import torch
from torch import nn

from spotting.settings import Amount, Settings


class OptimSettings(Settings, frozen=True):
    lr: Amount
    weight_decay: Amount
    warmup_epochs: Amount

    def build(self, network: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            network.parameters(), self.lr, weight_decay=self.weight_decay, fused=True
        )

    def lr_at(self, epoch: float, epochs: int) -> float:
        """A ramp from 1%, of half the run at most, times a cosine that reaches 0 at its end."""
        warmup = min(self.warmup_epochs, epochs / 2)
        ramp = 0.01 + 0.99 * epoch / warmup if epoch < warmup else 1
        return self.lr * ramp * (1 + math.cos(math.pi * epoch / epochs)) / 2
