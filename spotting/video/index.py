"""What is known of a file once it has been surveyed, and the cache that keeps it."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from spotting.files import atomic
from spotting.video.picture import Picture, Size

VERSION = 3

# packets: each packet that is shown holds one picture, named by its timestamp.
# stamps:  some packets give no picture, but a timestamp still names each picture.
# count:   timestamps are missing, repeated or out of order, so pictures are counted from the start.
Access = Literal["packets", "stamps", "count"]


class Coding(msgspec.Struct, frozen=True):
    codec: str
    profile: str | None
    size: Size  # before cropping
    is_grey: bool  # H.264 without chroma
    needs_recovery: bool  # H.264 with keyframes that are not IDR pictures
    needs_parser: bool  # to find its packets and keyframes
    changes: bool  # its size or other settings, part way through


class Index(msgspec.Struct, frozen=True):
    key: str  # the file's fingerprint
    coding: Coding
    picture: Picture
    access: Access
    tick: tuple[int, int]
    lead: int  # ticks of sound before the first picture
    stamps: list[int]  # one for each picture, and one more for the end of the last
    keys: list[int]  # the timestamps of keyframes, shown or not


def cached_index(edition: str, cache: Path) -> Index | None:
    try:
        data = _cache_file(edition, cache).read_bytes()
        is_whole = data[:4] == _checksum(data[4:])
        return msgspec.msgpack.decode(data[4:], type=Index) if is_whole else None
    except (OSError, msgspec.DecodeError):
        return None


def cache_index(index: Index, edition: str, cache: Path) -> None:
    # A cache that cannot be written only costs time.
    with suppress(OSError), atomic(_cache_file(edition, cache)) as file:
        data = msgspec.msgpack.encode(index)
        file.write(_checksum(data) + data)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _cache_file(edition: str, cache: Path) -> Path:
    return cache / "index" / f"{edition}.{VERSION}"
