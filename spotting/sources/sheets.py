"""Reading the JPEGs of a file in the frame store. Workers do, so this needs no torch."""

import os
import zlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from spotting.video.picture import Pixels

ROW_BYTES = 16

Wanted = tuple[str, int, list[int]]  # a file, how many sheets it has, and some of their numbers


def read_sheets(path: Path | str, count: int, first: int, last: int) -> list[Pixels] | None:
    """Some of a file's `count` sheets in a row, or None if it is gone or damaged."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123, as a Path costs time
            end = file.seek(-ROW_BYTES * (count + 1), os.SEEK_END)
            file.seek(first * ROW_BYTES, os.SEEK_CUR)
            table = np.frombuffer(file.read((last - first + 2) * ROW_BYTES), "<i8").tolist()
            offsets, checksums = table[::2], table[1::2]
            if offsets[-1] > end or any(a >= b for a, b in pairwise(offsets)):
                return None
            file.seek(begin := offsets[0])
            file.readinto((data := np.empty(offsets[-1] - begin, np.uint8)).data)
    except (OSError, ValueError):
        return None
    if zlib.crc32(data.data, checksums[0]) != checksums[-1]:
        return None
    return [data[start - begin : stop - begin] for start, stop in pairwise(offsets)]


def gather_sheets(wanted: Sequence[Wanted], output: Path) -> list[int] | None:
    """Write them end to end, and return where each ends. None if any is gone or damaged."""
    sheets = []
    for path, count, numbers in wanted:
        for number in numbers:
            if (found := read_sheets(path, count, number, number)) is None:
                return None
            sheets += found
    output.write_bytes(np.concatenate(sheets).data)
    return np.cumsum([len(sheet) for sheet in sheets]).tolist()
