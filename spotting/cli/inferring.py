"""The options of `spotting infer`."""

from typing import Annotated, Any

from msgspec import Meta

from spotting.errors import SpottingError, some
from spotting.extraction import Layer
from spotting.settings import Amount, Rate, Settings
from spotting.sources.settings import DecodeSettings

MOST_ROWS = 60

Paths = str | Annotated[list[str], Meta(min_length=1)]


class Job(Settings, frozen=True):
    checkpoint: Paths
    input: Paths
    output: str
    videos: str | None
    head: str | None
    start: str | float | None
    end: str | float | None
    subtitles: bool
    clips: bool
    clip_seconds: Annotated[float, Meta(ge=0.01, le=3600)]
    follow: bool
    patience: Amount
    every: Rate | None
    features: str | None
    extract: Layer | None
    device: str
    trust: bool
    source: DecodeSettings
    windows: dict[str, Any]
    events: dict[str, Any]

    def refuse_others(self, *, spots: bool) -> None:
        """Options that are set, but would do nothing for this kind of model."""
        names = ("every", "features", "extract") if spots else ("subtitles", "clips", "follow")
        others = {name: getattr(self, name) or None for name in names}
        if not spots:
            others |= {f"windows.{name}": self.windows[name] for name in ("overlap", "pad_tail")}
            others |= {f"events.{name}": value for name, value in self.events.items()}
        if given := [name for name, value in others.items() if value is not None]:
            does = "spots events" if spots else "names clips"
            raise SpottingError(f"This model {does}, so leave out {some(given)}")


def listed(paths: Paths) -> list[str]:
    return [paths] if isinstance(paths, str) else paths
