"""Settings of the whole process. Torch, CUDA and malloc read each once, so they are made early."""

import ctypes
import os
import sys
from contextlib import suppress

TUNING = {
    "THP_MEM_ALLOC_ENABLE": "1",  # without huge pages, a CPU spends half its time on page faults
    "CUDA_DEVICE_MAX_CONNECTIONS": "32",  # or decoders' streams queue behind the model's
}
ARENAS = 4  # or each of DALI's hundred threads gets a heap, which keeps all that it ever needed
M_ARENA_MAX = -8  # as glibc numbers it


def tune() -> None:
    """What the user's environment says is left as it is."""
    for name, value in TUNING.items():
        os.environ.setdefault(name, value)
    if sys.platform == "linux" and "MALLOC_ARENA_MAX" not in os.environ:
        with suppress(AttributeError):  # musl has no arenas
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, ARENAS)
