"""Whether a container is whole. FFmpeg skips what it cannot parse and takes a cut for the end, so
such a file would only look shorter, with its later frames under wrong numbers.
"""

import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from spotting.errors import SpottingError

SEGMENT, CLUSTER = bytes.fromhex("18538067"), bytes.fromhex("1f43b675")
TRACKS, TRACK, NUMBER = bytes.fromhex("1654ae6b"), b"\xae", b"\xd7"
SIMPLE_BLOCK, GROUP, BLOCK = b"\xa3", b"\xa0", b"\xa1"
# Every element that Matroska allows in a cluster, in a segment, or around one.
ELEMENTS = {
    bytes.fromhex(name)
    for names in (
        "a3 a0 e7 a7 ab af 5854 ec bf",
        "1f43b675 114d9b74 1549a966 1654ae6b 1c53bb6b 1941a469 1043a770 1254c367",
        "1a45dfa3 18538067",
    )
    for name in names.split()
}
TAGS = {b"\x08", b"\x09", b"\x12"}  # of FLV: sound, pictures and notes
HEADER_BYTES = 24


class _Part(NamedTuple):
    name: bytes
    start: int  # of its content
    stop: int


class _BrokenError(Exception):
    """With the byte at which the file stops making sense."""


def check_structure(path: Path, form: str) -> None:
    """`form` is FFmpeg's name for the container."""
    with _inspected(path) as (file, size):
        match form.partition(",")[0]:
            case "mov":
                _check_mp4(file, size)
            case "matroska":
                _segment(file, size)
            case "avi":
                _check_avi(file, size)
            case "flv":
                _checked(_parts(file, 13, size, _tag), size + 4, TAGS.__contains__)
            case "asf":
                _checked(islice(_parts(file, 0, size, _object), 2), size, bool)


def check_clusters(path: Path, *, has_gaps: bool) -> None:
    """Of a Matroska file. A picture that is lost from its middle leaves a gap in time."""
    with _inspected(path) as (file, size):
        parts = _children(file, _segment(file, size))
        clusters = [part for part in parts if part.name == CLUSTER]
        numbers = _below(file, parts, TRACKS, TRACK, NUMBER)
        tracks = {int.from_bytes(_start_of(file, part)) for part in numbers}
        for cluster in clusters if has_gaps else clusters[:1] + clusters[-1:]:
            _check_blocks(file, _children(file, cluster), tracks)
        if has_gaps:  # those of a cluster without a length
            _check_blocks(file, parts, tracks)


def _check_blocks(file: BinaryIO, parts: list[_Part], tracks: set[int]) -> None:
    """At a block of no known track, FFmpeg gives up on the rest of its cluster."""
    for block in chain(_below(file, parts, SIMPLE_BLOCK), _below(file, parts, GROUP, BLOCK)):
        head = _start_of(file, block).ljust(8, b"\0")
        width = 9 - head[0].bit_length()
        if int.from_bytes(head[:width]) & (1 << 7 * width) - 1 not in tracks:
            raise _BrokenError(block.start)


def _below(file: BinaryIO, parts: Iterable[_Part], name: bytes, *deeper: bytes) -> Iterator[_Part]:
    """The elements that this path of names leads to."""
    for part in (part for part in parts if part.name == name):
        inner = _parts(file, part.start, part.stop, _element)
        yield from _below(file, inner, *deeper) if deeper else [part]


def _start_of(file: BinaryIO, part: _Part) -> bytes:
    file.seek(part.start)
    return file.read(min(8, part.stop - part.start))


@contextmanager
def _inspected(path: Path) -> Iterator[tuple[BinaryIO, int]]:
    size = path.stat().st_size
    try:
        with path.open("rb") as file:
            yield file, size
    except _BrokenError as error:
        raise SpottingError(
            f"{path} is damaged or cut off at byte {error.args[0]:,} of {size:,}"
        ) from None


def _check_mp4(file: BinaryIO, size: int) -> None:
    """Cameras append data of their own, so what follows the pictures may be anything."""
    names = []
    for box in _parts(file, 0, size, _box):
        is_box = box.name.isalnum() and box.start <= box.stop
        if not is_box or box.stop > size:
            if box.name in (b"moov", b"mdat", b"moof") or b"moof" in names:
                raise _BrokenError(size if is_box else box.start)
            return
        names.append(box.name)
    if names[-1:] == [b"moof"]:
        raise _BrokenError(size)


def _segment(file: BinaryIO, size: int) -> _Part:
    segment = next((part for part in _parts(file, 0, size, _element) if part.name == SEGMENT), None)
    if segment is None or segment.stop > size:
        raise _BrokenError(size)
    return segment if segment.stop > segment.start else segment._replace(stop=size)


def _children(file: BinaryIO, parent: _Part) -> list[_Part]:
    parts = _parts(file, parent.start, parent.stop, _element)
    return _checked(parts, parent.stop, ELEMENTS.__contains__)


def _check_avi(file: BinaryIO, size: int) -> None:
    """A long file is several RIFF chunks. One that was written to a pipe states no lengths."""
    for riff in _parts(file, 0, size, _chunk):
        if riff.name != b"RIFF":
            return
        if riff.stop > size + 1:
            raise _BrokenError(size)
        stop = min(size, riff.stop) if riff.stop > riff.start else size
        _checked(_parts(file, riff.start, stop, _chunk), stop + 1, bytes.isalnum)


def _checked(parts: Iterable[_Part], stop: int, is_known: Callable[[bytes], bool]) -> list[_Part]:
    found = []
    for part in parts:
        if part.stop > stop or not is_known(part.name):
            raise _BrokenError(min(part.start, stop))
        found.append(part)
    return found


def _parts(
    file: BinaryIO, at: int, stop: int, parse: Callable[[bytes, int, int], _Part]
) -> Iterator[_Part]:
    while at < stop:
        file.seek(at)
        yield (part := parse(file.read(HEADER_BYTES).ljust(HEADER_BYTES, b"\0"), at, stop))
        at = part.stop


def _box(header: bytes, at: int, stop: int) -> _Part:
    length, name, long_length = struct.unpack_from(">I4sQ", header)
    if length == 1:
        return _Part(name, at + 16, at + long_length)
    return _Part(name, at + 8, at + length if length else stop)


def _element(header: bytes, at: int, stop: int) -> _Part:
    """Name and length each say how many bytes they take. An element that was written live has a
    length of all ones, and counts as empty: its children then pass for its neighbours.
    """
    named = min(4, 9 - header[0].bit_length())
    width = 9 - header[named].bit_length()
    unknown, start = (1 << 7 * width) - 1, at + named + width
    length = int.from_bytes(header[named : named + width]) & unknown
    return _Part(header[:named], start, start + length % unknown)


def _chunk(header: bytes, at: int, stop: int) -> _Part:
    """The list of pictures counts as empty, so that they pass for its neighbours."""
    name, length, kind = struct.unpack_from("<4sI4s", header)
    if name == b"LIST" and kind in (b"movi", b"rec "):
        return _Part(name, at + 12, at + 12)
    if name == b"RIFF":
        return _Part(name, at + 12, at + 12 if length in (0, 2**32 - 1) else at + 8 + length)
    return _Part(name, at + 8, at + 8 + length + length % 2)


def _tag(header: bytes, at: int, stop: int) -> _Part:
    return _Part(header[:1], at + 11, at + 15 + int.from_bytes(header[1:4]))


def _object(header: bytes, at: int, stop: int) -> _Part:
    """ASF begins with two: its header, and all of its packets."""
    return _Part(header[:16], at + 24, at + int.from_bytes(header[16:], "little"))
