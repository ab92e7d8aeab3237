"""The fewest packets from which some frames can be decoded, and their pictures."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile
from pathlib import Path

import av
from av.container import InputContainer

from spotting.video.container import damage, demux
from spotting.video.units import Units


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
    missing, units = set(stamps), Units.of(stream)
    for packet in _from_keyframe(container, stream, keys):
        is_spare = packet.pts not in missing and units and units.is_spare(packet)
        # The packet after the last is looked at too: a hole may begin in one and show in the next.
        if units and not is_spare and units.is_damaged(packet):
            raise damage(path, stream, packet.pts)
        if not missing:
            return
        # One that is stamped before its keyframe leads an open group, and needs the group before.
        if not is_spare and packet.pts is not None and packet.pts >= keys[-1]:
            missing.discard(packet.pts)
            yield packet
    if missing:
        raise damage(path, stream, min(missing))


def decoded(
    path: Path, stream: av.VideoStream, packets: Iterable[av.Packet]
) -> Iterator[av.VideoFrame]:
    """Damage to any picture counts, wanted or not, since others are built on it."""
    for packet in chain(packets, [None]):
        for frame in stream.codec_context.decode(packet):
            if frame.is_corrupt:
                raise damage(path, stream, frame.pts)
            yield frame


def all_packets(
    path: Path, container: InputContainer, stream: av.VideoStream
) -> Iterator[av.Packet]:
    """From the first keyframe on. MPEG-4's decoder would paint what comes before it on grey."""
    packets, units = demux(container, stream), Units.of(stream)
    if not (units and units.is_h264):  # which finds points of recovery that are no keyframes
        packets = dropwhile(lambda packet: not packet.is_keyframe, packets)
    for packet in packets:
        if units and units.is_damaged(packet):
            raise damage(path, stream, packet.pts)
        yield packet


def _from_keyframe(
    container: InputContainer, stream: av.VideoStream, keys: Sequence[int]
) -> Iterator[av.Packet]:
    """Containers without an index can land late, so aim earlier until the keyframe turns up.
    AVI takes no time before 0.
    """
    second = round(1 / float(stream.time_base or 1))
    before = keys[0] - 10 * second
    for aim in chain(keys[:-4:-1], [0 if container.format.name == "avi" else before]):
        container.seek(int(aim), stream=stream)
        packets = demux(container, stream)
        for packet in packets:
            if packet.is_keyframe and packet.pts is not None and packet.pts >= keys[-1]:
                if packet.pts == keys[-1]:
                    return chain([packet], packets)
                break
    return iter(())
