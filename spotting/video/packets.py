"""The fewest packets from which some frames can be decoded."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from spotting.errors import SpottingError

SLICE, IDR, NOTE, DELIMITER = 1, 5, 6, 9  # kinds of unit in H.264
START_CODE = re.compile(rb"\x00\x00\x01(.)", re.DOTALL)


def needed_packets(
    path: Path,
    container: InputContainer,
    stream: av.VideoStream,
    keys: Sequence[int],
    stamps: Sequence[int],
) -> Iterator[av.Packet]:
    """From the keyframe stamped `keys[-1]` until every one of `stamps` has come.

    Pictures that are neither wanted nor referred to are left out: with x264's defaults, that is
    about two in five.
    """
    missing = set(stamps)
    prefix = _length_prefix(stream)
    for packet in _from_keyframe(container, stream, keys):
        if packet.pts is None or packet.pts < keys[-1]:  # leads an open group: needs the one before
            continue
        if packet.pts in missing:
            missing.remove(packet.pts)
        elif prefix and _is_unreferenced(packet, prefix):
            continue
        yield packet
        if not missing:
            return
    raise SpottingError(f"{path} has changed or is damaged: {len(missing)} frames are not in it")


def _from_keyframe(
    container: InputContainer, stream: av.VideoStream, keys: Sequence[int]
) -> Iterator[av.Packet]:
    """Containers without an index can land late, so aim earlier until the keyframe turns up."""
    second = round(1 / float(stream.time_base or 1))
    for aim in chain(keys[:-4:-1], [keys[0] - 10 * second]):
        container.seek(int(aim), stream=stream)
        packets = container.demux(stream)
        for packet in packets:
            if packet.is_keyframe and packet.pts is not None and packet.pts >= keys[-1]:
                if packet.pts == keys[-1]:
                    return chain([packet], packets)
                break
    return iter(())


def is_idr(packet: av.Packet, stream: av.VideoStream) -> bool:
    """Whether an H.264 keyframe starts afresh, or is only a point from which to recover."""
    if prefix := _length_prefix(stream):
        return any(header & 31 == IDR for header in _unit_headers(memoryview(packet), prefix))
    return any(found[1][0] & 31 == IDR for found in START_CODE.finditer(bytes(packet)))


def _is_unreferenced(packet: av.Packet, prefix: int) -> bool:
    """Whether an H.264 packet holds only slices with nal_ref_idc 0, and notes about them."""
    return {SLICE, NOTE, DELIMITER}.issuperset(_unit_headers(memoryview(packet), prefix))


def _length_prefix(stream: av.VideoStream) -> int:
    """The bytes that give each H.264 unit's length, or 0 for any other kind of stream."""
    header = stream.codec_context.extradata or b""
    is_avcc = stream.codec_context.name == "h264" and len(header) > 4 and header[0] == 1
    return header[4] % 4 + 1 if is_avcc else 0


def _unit_headers(data: memoryview, prefix: int) -> Iterator[int]:
    at = 0
    while at + prefix < len(data):
        yield data[at + prefix]
        at += prefix + int.from_bytes(data[at : at + prefix])
