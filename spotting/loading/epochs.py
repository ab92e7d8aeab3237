"""Loaders for a training loop of your own."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Generic, Self, TypeVar

import torch

from spotting.devices import choose_device
from spotting.engine.team import Team, own_rank, world_size
from spotting.errors import SpottingError
from spotting.loading.batches import Batch, Loader

T = TypeVar("T")


class Epochs(Generic[T]):
    """Each pass over it is the next epoch, of `len` batches. Set `epoch` to go on from another.

    Under `torchrun`, each rank gets its share of every batch. Leaving it as a context manager ends
    its threads.
    """

    def __init__(
        self,
        loader: Loader,
        samples: int,
        batch_size: int,
        finish: Callable[[Batch], T],
        *,
        drop_last: bool,
        resources: ExitStack,
    ) -> None:
        self.loader, self.samples, self.epoch = loader, samples, 0
        self.counts: dict[str, dict[str, int]] = {}  # of each class in order, by head
        self._finish, self._resources = finish, resources
        team = Team(loader.source.device, own_rank(), world_size())
        if batch_size < team.size:
            raise SpottingError(f"A batch of {batch_size} cannot be shared by {team.size} ranks")
        if drop_last:
            self.samples = max(1, samples // batch_size) * batch_size
        every = range(self.samples)
        shares = (team.share(every[at : at + batch_size]) for at in every[::batch_size])
        self._batches = [share for share in shares if share]

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[T]:
        self.epoch += 1
        return map(self._finish, self.loader.batches(self.epoch - 1, self._batches))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()


def own_device(name: str) -> torch.device:
    return choose_device(name, int(os.environ.get("LOCAL_RANK", 0)))
