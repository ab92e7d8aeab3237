"""One process for each device, started here or by `torchrun`."""

import os
import signal
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from spotting.devices import choose_device, shared_stream
from spotting.errors import SpottingError

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, work: range) -> range:
        return split_evenly(work, self.size)[self.rank]

    def add_up(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor by its sum over the ranks."""
        if self.size > 1:
            parts = list(tensors)
            flat = torch.cat([part.flatten() for part in parts])
            distributed.all_reduce(flat)
            for part, total in zip(parts, flat.split([p.numel() for p in parts]), strict=True):
                part.copy_(total.view(part.shape))

    def highest(self, numbers: list[int]) -> list[int]:
        """Each number's maximum over the ranks. It does not wait for a GPU."""
        if self.size == 1:
            return numbers
        distributed.all_reduce(shared := torch.tensor(numbers), distributed.ReduceOp.MAX)
        return shared.tolist()

    def follow_leader(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors if self.size > 1 else ():
            distributed.broadcast(tensor, 0)

    def gather(self, own: T) -> list[T]:
        everyones = [own] * self.size
        if self.size > 1:
            distributed.all_gather_object(everyones, own)
        return everyones


def split_evenly(work: range, parts: int) -> list[range]:
    return [work[len(work) * n // parts : len(work) * (n + 1) // parts] for n in range(parts)]


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def own_rank() -> int:
    return int(os.environ.get("RANK", 0))


@contextmanager
def join_team(device_name: str) -> Iterator[Team]:
    device = choose_device(device_name, int(os.environ.get("LOCAL_RANK", 0)))
    on_gpu = device.type == "cuda"
    if on_gpu:
        torch.cuda.set_device(device)
    if world_size() > 1:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if on_gpu else "gloo")
    # Libraries wait for whatever runs on the default stream.
    with torch.cuda.stream(shared_stream(device)) if on_gpu else nullcontext():
        yield Team(device, own_rank(), world_size())
    if world_size() > 1:
        distributed.destroy_process_group()  # after an error, it could wait for ever


@contextmanager
def ending_together() -> Iterator[None]:
    """For ranks that work alone: `torchrun` stops them all as soon as one fails."""
    try:
        yield
    finally:
        if distributed.is_torchelastic_launched() and not isinstance(
            sys.exception(), KeyboardInterrupt
        ):
            distributed.init_process_group("gloo", timeout=timedelta(days=30))
            distributed.barrier()
            distributed.destroy_process_group()


def launch(ranks: int, function: Callable[..., T], *arguments: Any) -> T:
    """Call `function` in so many processes, and return the first one's result.

    Launchers that replay the command line would let the ranks of a sweep drift into different
    jobs, so the processes start here, inside the job.
    """
    if ranks == 1 or world_size() > 1:
        return function(*arguments)
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.launcher.api import LaunchConfig, elastic_launch

    config = LaunchConfig(
        min_nodes=1,
        max_nodes=1,
        nproc_per_node=ranks,
        run_id=uuid.uuid4().hex,
        rdzv_backend="c10d",
        rdzv_endpoint="localhost:0",
        local_addr="localhost",
        max_restarts=0,
    )
    handlers = {number: signal.getsignal(number) for number in signal.Signals}
    try:
        return elastic_launch(config, function)(*arguments)[0]
    except SignalException as error:  # passed on to the ranks, which have saved and stopped
        raise SystemExit(128 + error.sigval) from None
    except ChildFailedError as error:
        rank, failure = error.get_first_failure()
        cause = failure.message["message"] if isinstance(failure.message, dict) else failure.message
        raise SpottingError(f"Rank {rank} failed: {cause}") from None
    finally:
        for number, handler in handlers.items():  # the launcher leaves its own in place
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)
