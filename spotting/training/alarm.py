"""When to write a checkpoint between epochs: by the clock, or because the process must end."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from spotting.engine.team import Team

# Slurm's warning, through submitit, is SIGUSR2.
SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGUSR2") if hasattr(signal, n)]


class Alarm:
    """Holds a signal back until the run is saved. A second Ctrl-C is not held."""

    def __init__(self, team: Team, minutes: float) -> None:
        self._team, self._seconds = team, 60 * minutes
        self._saved = time.monotonic()
        self._caught = self._agreed = 0
        self._handlers: dict[int, Any] = {}

    @contextmanager
    def listening(self) -> Iterator[None]:
        if threading.current_thread() is threading.main_thread():
            self._handlers = {number: signal.signal(number, self._catch) for number in SIGNALS}
        try:
            yield
        finally:
            for number, handler in self._handlers.items():
                signal.signal(number, handler)

    def rings(self) -> bool:
        """Every rank must ask, and all get the same answer."""
        late = time.monotonic() - self._saved >= self._seconds
        self._agreed, due = self._team.highest([self._caught, late])
        return bool(self._agreed or due)

    def saved(self) -> None:
        """Start the clock again, and let a signal do what it came for."""
        self._saved = time.monotonic()
        if number := self._agreed:
            self._caught = self._agreed = 0
            self._deliver(number, None)

    def _catch(self, number: int, frame: FrameType | None) -> None:
        if self._caught == number == signal.SIGINT and self._team.size == 1:
            self._deliver(number, frame)
        self._caught = number

    def _deliver(self, number: int, frame: FrameType | None) -> None:
        handler = self._handlers.get(number)
        if callable(handler):
            handler(number, frame)
        elif handler != signal.SIG_IGN:
            raise SystemExit(128 + number)
