"""What H.264 and HEVC packets show without being decoded: the units that they are made of."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile

import av

from spotting.video.sps import Sps

SLICE, IDR, NOTE, DELIMITER = 1, 5, 6, 9  # kinds of unit in H.264
SPARE = {SLICE, NOTE, DELIMITER}  # as whole headers, and so with a nal_ref_idc of 0
SLICES = {"h264": range(1, 6), "hevc": range(32)}
SETTINGS = {"h264": (7, 8), "hevc": (33, 34)}  # sequence and picture parameter sets
START_CODE = b"\0\0\1"
# Encoders escape every pair of zeros in a slice, and failed downloads and disks leave zeros.
HOLE = bytes(32)


class Units:
    def __init__(self, codec: str, header: bytes) -> None:
        self.is_h264, self._header = codec == "h264", header
        self._slices, self._settings = SLICES[codec], SETTINGS[codec]
        at = 4 if self.is_h264 else 21
        has_lengths = len(header) > at and not header.startswith((START_CODE, b"\0" + START_CODE))
        self._prefix = header[at] % 4 + 1 if has_lengths else 0  # bytes that give a unit's length

    @classmethod
    def of(cls, stream: av.VideoStream) -> "Units | None":
        codec = stream.codec_context.codec.canonical_name
        return cls(codec, stream.codec_context.extradata or b"") if codec in SLICES else None

    def is_spare(self, packet: av.Packet) -> bool:
        """Whether it holds only an H.264 picture that no other refers to, and notes about it."""
        if not (self.is_h264 and self._prefix):
            return False
        data, at, prefix = memoryview(packet), 0, self._prefix
        while at + prefix < len(data) and data[at + prefix] in SPARE:
            at += prefix + int.from_bytes(data[at : at + prefix])
        return at == len(data)

    def is_damaged(self, packet: av.Packet) -> bool:
        """Whether its units do not add up to it, or a slice has a hole."""
        data, at, prefix = bytes(packet), 0, self._prefix
        while prefix and at + prefix < len(data):
            if not (length := int.from_bytes(data[at : at + prefix])):
                return True
            at += prefix + length
        if at > len(data) and not data.startswith(b"\0" + START_CODE):
            return True
        return HOLE in data and any(
            HOLE in bytes(unit).rstrip(b"\0")
            for unit in self._split(packet)
            if self._is_slice(unit)
        )

    def has_picture(self, packet: av.Packet) -> bool:
        return any(map(self._is_slice, self._split(packet)))

    def needs_recovery(self, keyframe: av.Packet) -> bool:
        """Whether an H.264 keyframe is only a point from which to recover, and no fresh start."""
        return self.is_h264 and IDR not in map(self._kind, self._split(keyframe))

    def settings(self, keyframe: av.Packet) -> bytes | None:
        """What it tells the decoder that the file's header does not. None if it tells nothing."""
        front = takewhile(lambda unit: not self._is_slice(unit), self._split(keyframe))
        own = [bytes(unit).rstrip(b"\0") for unit in front if self._kind(unit) in self._settings]
        return b"".join(unit for unit in own if unit not in self._header) if own else None

    def is_grey(self) -> bool:
        """FFmpeg calls H.264 without chroma 4:2:0. Its header says what it is."""
        return any(sps.is_grey for sps in self._sequences(self._in_header()).values())

    def sps(self, keyframe: av.Packet) -> Sps | None:
        """The settings under which it is decoded."""
        known = self._sequences(self._split(keyframe)) or self._sequences(self._in_header())
        return next(iter(known.values()), None)

    def uncropped_header(self) -> bytes:
        return self._uncropped(self._header, self._in_header(), 2 if self._prefix else 0)

    def uncropped(self, packet: av.Packet) -> bytes:
        return self._uncropped(bytes(packet), self._split(packet), self._prefix)

    def _uncropped(self, data: bytes, units: Iterable[memoryview], prefix: int) -> bytes:
        for unit, sps in self._sequences(units).items():
            if prefix and _framed(unit, prefix) in data:
                data = data.replace(_framed(unit, prefix), _framed(sps.uncropped, prefix))
            else:
                data = data.replace(unit.rstrip(b"\0"), sps.uncropped)
        return data

    def _sequences(self, units: Iterable[memoryview]) -> dict[bytes, Sps]:
        found = {}
        for unit in units:
            if self._kind(unit) == self._settings[0]:
                with suppress(ValueError):  # a decoder passes over it too
                    found[bytes(unit)] = Sps.read(bytes(unit), is_h264=self.is_h264)
        return found

    def _in_header(self) -> Iterator[memoryview]:
        """Those of a bare stream, or else of MP4's record: for H.264, its sequence sets alone."""
        if not self._prefix:
            yield from _delimited(self._header)
        elif self.is_h264:
            yield from islice(_prefixed(memoryview(self._header)[6:], 2), self._header[5] & 31)
        else:
            yield from _in_arrays(memoryview(self._header)[23:])

    def _kind(self, unit: memoryview) -> int:
        return unit[0] & 31 if self.is_h264 else unit[0] >> 1

    def _is_slice(self, unit: memoryview) -> bool:
        return self._kind(unit) in self._slices

    def _split(self, packet: av.Packet) -> Iterator[memoryview]:
        data = memoryview(packet)
        is_bare = not self._prefix or data[:4] == b"\0" + START_CODE
        return _delimited(bytes(data)) if is_bare else _prefixed(data, self._prefix)


def _framed(unit: bytes, prefix: int) -> bytes:
    return len(unit).to_bytes(prefix) + unit


def _in_arrays(data: memoryview) -> Iterator[memoryview]:
    """HEVC's record has an array for each kind: the kind, a count, and so many units."""
    while data:
        units = list(islice(_prefixed(data[3:], 2), int.from_bytes(data[1:3])))
        yield from units
        data = data[3 + sum(2 + len(unit) for unit in units) :]


def _delimited(data: bytes) -> Iterator[memoryview]:
    return (memoryview(unit) for unit in data.split(START_CODE)[1:] if unit)


def _prefixed(data: memoryview, prefix: int) -> Iterator[memoryview]:
    at = 0
    while (start := at + prefix) < len(data):
        at = start + int.from_bytes(data[at:start])
        if at == start:
            return
        yield data[start:at]
