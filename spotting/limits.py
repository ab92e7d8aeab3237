"""Limits on labels, predictions and configs, checked before a file can fill the memory."""

import re

import numpy as np
import yaml

from spotting.errors import SpottingError

MIB = 1 << 20
MOST_BYTES = 2048 * MIB
MOST_ITEMS = 30_000_000  # objects and lists in JSON, or lines in a table
MOST_MEMBERS = 100_000  # of a zip
MOST_FRAMES = 500_000_000  # of all the videos in a file of predictions
MOST_DEPTH = 64
MOST_CONFIG = 1_000_000  # bytes of YAML, and values once its aliases are spelled out
MOST_SWELLING = 200  # real files pack to a tenth or a fortieth
ALWAYS_UNPACKED = 32 * MIB

NOT_MARKS = bytes(set(range(256)) - set(b'[]{}"'))


def check_size(origin: object, size: int, packed: int | None = None) -> None:
    """Refuse content of `size` bytes that is past the limits, or that swells past all reason."""
    if size > MOST_BYTES:
        raise SpottingError(f"{origin} holds over {MOST_BYTES // MIB} MiB, the limit: split it")
    if packed is not None and size > max(ALWAYS_UNPACKED, packed * MOST_SWELLING):
        raise SpottingError(
            f"{origin} unpacks to over {MOST_SWELLING} times its size, the limit. "
            "If you trust it, unpack it first."
        )


def check_json(data: bytes, origin: object) -> None:
    """Count the brackets outside strings, before each of them becomes an object in memory."""
    plain = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    marks = plain.translate(bytes.maketrans(b"{}", b"[]"), NOT_MARKS).replace(b'""', b"")
    brackets = re.sub(rb'"[^"]*"', b"", marks)
    if len(brackets) > 2 * MOST_ITEMS:
        raise SpottingError(f"{origin} has over {MOST_ITEMS:,} objects, the limit: split it")
    steps = (np.frombuffer(brackets, np.uint8) == ord("[")).view(np.int8) * 2 - 1
    if steps.cumsum(dtype=np.int8).max(initial=0) > MOST_DEPTH:  # it shows before it wraps
        raise SpottingError(f"{origin} is nested over {MOST_DEPTH} deep, the limit")


def check_yaml(data: bytes, origin: object) -> None:
    """An alias counts as all that it stands for: a few lines of them can stand for billions."""
    if len(data) > MOST_CONFIG:
        raise SpottingError(f"{origin} has over {MOST_CONFIG:,} bytes, the limit for a config")
    count, sizes, begun = 0, dict[str | None, int](), []
    for event in yaml.parse(data, yaml.SafeLoader):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            begun.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = begun.pop()
            sizes[anchor] = count - start
        if len(begun) > MOST_DEPTH:
            raise SpottingError(f"{origin} is nested over {MOST_DEPTH} deep, the limit")
        if count > MOST_CONFIG:
            raise SpottingError(f"{origin} stands for over {MOST_CONFIG:,} values, the limit")
