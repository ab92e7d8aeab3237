"""The processes that run PyAV.

Threads will not do: a small frame decodes in under a millisecond, so they queue for the
interpreter's lock. Workers import neither torch nor the user's script, and outlive a job so that
the next one starts at once.
"""

import os
import signal
import threading
from concurrent.futures import Executor
from multiprocessing.util import Finalize

import loky

IDLE_SECONDS = 60
MOST_WORKERS = 32

_lock = threading.Lock()
_pool: loky.ProcessPoolExecutor | None = None


def cores() -> int:
    """The cores that this process may use: its share of a container's or a scheduler's limit."""
    ranks = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return max(1, min(MOST_WORKERS, loky.cpu_count() // ranks))


def worker_pool() -> Executor:
    """The one pool of this process. loky's own reusable pool is one for each thread."""
    global _pool
    with _lock:
        if _pool is None or _pool._flags.broken:
            _pool = loky.ProcessPoolExecutor(
                cores() * 3 // 2,  # so that cutting for NVDEC need not queue behind decoding
                timeout=IDLE_SECONDS,
                initializer=_step_back,
                env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            )
            # A process that multiprocessing started waits for its children before it ends.
            Finalize(None, _pool.shutdown, kwargs={"kill_workers": True}, exitpriority=100)
        return _pool


def _step_back() -> None:
    """Leave Ctrl-C to the parent, and the cores to its threads, for which the GPU waits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
