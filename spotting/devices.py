"""Choosing the device, and the precision on it."""

import os
from functools import cache
from typing import Literal

import torch

from spotting.errors import SpottingError

Precision = Literal["auto", "bfloat16", "float16", "float32"]


def choose_device(name: str, rank: int = 0) -> torch.device:
    """`auto`, `cpu`, `cuda` or `cuda:N`. Further ranks on a machine take the following cards."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    kind, _, first = name.partition(":")
    if kind != "cuda" or not (first or "0").isdecimal():
        raise SpottingError(f"device={name} is not one of auto, cpu, cuda or cuda:N")
    card, cards = int(first or 0) + rank, torch.cuda.device_count()
    if card >= cards:
        raise SpottingError(f"There is no device cuda:{card}: torch sees {cards} NVIDIA cards")
    return torch.device("cuda", card)


def spread(name: str) -> str:
    """Ranks that work alone take their machine's cards in turn, unless one card is named."""
    if name in ("auto", "cuda") and "LOCAL_RANK" in os.environ and torch.cuda.is_available():
        return f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"
    return name


def choose_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """The type of the backbone's activations. Weights stay float32."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type != "cuda":
        return torch.float32
    return torch.bfloat16 if torch.cuda.get_device_capability(device) >= (8, 0) else torch.float16


@cache
def shared_stream(device: torch.device, priority: int = 0) -> torch.cuda.Stream:
    """One for the life of the process: torch keeps freed memory and workspaces for each stream."""
    return torch.cuda.Stream(device, priority)


def cuda_major() -> str:
    return (torch.version.cuda or "13").partition(".")[0]
