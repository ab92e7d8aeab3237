"""The sources that training reads from, one behind the other."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from spotting.files import cache_folder
from spotting.sources.base import Source
from spotting.sources.resident import Resident
from spotting.sources.settings import SourceSettings
from spotting.sources.singles import Singles
from spotting.sources.store import Store
from spotting.sources.videos import Videos


@contextmanager
def open_supply(
    device: torch.device, settings: SourceSettings, *, scattered: bool = False
) -> Iterator[Source]:
    """`scattered` is for clips that are not a run of consecutive steps."""
    store = Singles if scattered else Store
    with Videos(device, settings) as videos:
        if not settings.store:
            yield videos
            return
        with (
            store(videos, cache_folder() / "frames", settings.quality) as stored,
            Resident(stored, settings.resident_gib) as source,
        ):
            yield source
