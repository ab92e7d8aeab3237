"""From a batch to gradients."""

import copy
import logging
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _NormBase

from spotting.graphs import record
from spotting.models import Network

log = logging.getLogger(__name__)

Loss = Callable[[Any, Tensor], Tensor]


class Step:
    """Adds a batch's gradients to the parameters', and returns its loss."""

    def __init__(self, network: Network, loss: Loss, scaler: torch.GradScaler) -> None:
        self.network, self.loss, self.scaler = network, loss, scaler

    def __call__(self, inputs: Tensor, targets: Tensor, share: float) -> Tensor:
        loss = self.loss(self.network(inputs), targets) * share
        self.scaler.scale(loss).backward()
        return loss.detach()

    def clear(self) -> None:
        self.network.zero_grad()


def begin_learning(network: Network) -> None:
    """Training mode, except that frozen norms keep their statistics."""
    for module in network.train().modules():
        if isinstance(module, _NormBase) and module.affine and not module.weight.requires_grad:
            module.eval()


def compiled(network: Network) -> Network:
    """A twin with the same parameters. Evaluation keeps the original, and so never recompiles."""
    log.info("Compiling the backbone: the first step takes a minute or two")
    twin: Any = copy.copy(network)
    twin._modules = network._modules | {"backbone": torch.compile(network.backbone, dynamic=False)}
    return twin


class GraphedStep:
    """A step that is recorded once and replayed: launching it from Python takes longer than
    running it. Batches must all be like the examples, and each replaces the gradients.
    """

    def __init__(self, step: Step, inputs: Tensor, targets: Tensor, share: float) -> None:
        self._inputs, self._targets = inputs, targets
        statistics = [buffer.clone() for buffer in step.network.buffers()]

        def undo() -> None:
            for buffer, saved in zip(step.network.buffers(), statistics, strict=True):
                buffer.copy_(saved)
            step.clear()

        begin_learning(step.network)
        self._replay = record(lambda: step(inputs, targets, share), inputs.device, undo)

    def __call__(self, inputs: Tensor, targets: Tensor, share: float) -> Tensor:
        self._inputs.copy_(inputs)
        self._targets.copy_(targets)
        return self._replay()

    def clear(self) -> None:
        """The next replay overwrites the gradients, in the tensors that they have now."""
