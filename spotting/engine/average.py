"""A moving average of a network's weights and statistics."""

import copy

import torch
from torch import Tensor, nn

from spotting.models import Network


class Average:
    def __init__(self, network: Network, decay: float) -> None:
        self.network, self._decay = copy.deepcopy(network).requires_grad_(False), decay
        for module in self.network.modules():
            if isinstance(module, nn.RNNBase):
                module.flatten_parameters()  # copying scatters what cuDNN wants in one piece
        self._own, self._followed = _floats(self.network), _floats(network)

    def update(self, steps: int) -> None:
        """Early on it forgets faster, or a short run would end near its random start."""
        decay = min(self._decay, (1 + steps) / (10 + steps))
        torch._foreach_lerp_(self._own, self._followed, 1 - decay)


def _floats(network: Network) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
