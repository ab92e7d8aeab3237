"""Options of the sources."""

from typing import Annotated, Literal

from msgspec import Meta

from spotting.settings import Amount, Positive, Settings, convert

Decoder = Literal["auto", "dali", "pyav"]


class DecodeSettings(Settings, frozen=True):
    decoder: Decoder
    workers: Positive | None = None  # PyAV's processes; by default one for each core
    pipelines: Positive | None = None  # DALI's; by default two for each NVDEC engine


def decoding(decoder: Decoder) -> DecodeSettings:
    return convert({"decoder": decoder}, DecodeSettings, "Wrong argument")


class SourceSettings(DecodeSettings, frozen=True, kw_only=True):
    store: bool
    quality: Annotated[int, Meta(ge=1, le=100)]
    resident_gib: Amount | None
