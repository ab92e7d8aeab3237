"""Videos as they really come, each with the numbers drawn into its frames and their true times."""

import os
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
import simplejpeg
from av.stream import Disposition

from tests import numbered
from tests.numbered import B_FRAMES, HEVC, OPEN_GOP, UNEVEN, VP9

LENGTH = 60
EVEN = 40 * np.arange(LENGTH)
MILLISECOND = Fraction(1, 1000)
NO_B_FRAMES = {"options": {"bf": "0", "g": "24", "sc_threshold": "0"}}
CODECS = {
    "h264": {},
    "hevc": {"codec": "libx265", "options": HEVC},
    "vp9": {"codec": "libvpx-vp9", "options": VP9},
    "av1": {"codec": "libsvtav1", "options": {"preset": "12", "g": "24", "svtav1-params": "lp=1"}},
    "mpeg4": {"codec": "mpeg4", "options": {"bf": "2", "b": "2000000", "g": "24"}},
}


class Case(NamedTuple):
    make: Callable  # writes the file at a path
    numbers: Sequence[int] = range(LENGTH)
    milliseconds: Sequence[int] = EVEN  # at which each appears
    size: tuple[int, int] = (144, 192)
    slack: int = 0  # milliseconds of padding before its sound, which the file does not mark


def plain(path, first=0, length=LENGTH, size=(144, 192), store=np.array, **how):
    cells = [store(numbered.picture(first + number, size)) for number in range(length)]
    edges = [(0, size[0] % 4), (0, size[1] % 4), (0, 0)]
    return numbered.encode(path, [np.pad(each, edges, "edge") for each in cells], **how)


def copied(path, change=list, *, sound=None, cover=False, shown=None, muxer=None, **how):
    """A stream copy. `change` edits the list of packets, which are stamped in milliseconds, and
    `sound` is the millisecond at which a first stream of silence begins. `shown` is the degrees
    by which a player turns it anticlockwise, and whether it then mirrors it across and down.
    """
    original = plain(path.with_name(f"original {path.name}.mp4"), **how)
    with av.open(str(original)) as source, av.open(str(path), "w", options=muxer) as output:
        others = silence(output, sound) if sound is not None else []
        others += _cover(output) if cover else []
        stream = output.add_stream_from_template(source.streams.video[0], opaque=True)
        if shown:
            stream.set_display_rotation(*shown)
        packets = change(_packets(source))
        for packet in packets:
            packet.stream = stream
        output.mux(sorted(others + packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _packets(source):
    packets = [packet for packet in source.demux(video=0) if packet.size]
    for packet in packets:
        scale = packet.time_base / MILLISECOND
        packet.pts, packet.dts = round(packet.pts * scale), round(packet.dts * scale)
        packet.time_base, packet.duration = MILLISECOND, 40
    return packets


def silence(output, start):
    stream = output.add_stream("aac", 48_000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 144_000), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts, frame.time_base = 48_000, 48 * start, Fraction(1, 48_000)
    return stream.encode(frame) + stream.encode(None)


def _cover(output):
    stream = output.add_stream("mjpeg", width=64, height=64, pix_fmt="yuvj420p")
    stream.disposition = Disposition.attached_pic
    packet = av.Packet(simplejpeg.encode_jpeg(numbered.picture(999, (64, 64))))
    packet.stream, packet.time_base, packet.pts, packet.dts = stream, MILLISECOND, 0, 0
    return [packet]


def shifted(milliseconds, drop=0):
    def change(packets):
        for packet in packets:
            packet.pts, packet.dts = packet.pts + milliseconds, packet.dts + milliseconds
        return packets[drop:]

    return change


def restamped(stamps):
    def change(packets):
        for packet, stamp in zip(packets, stamps, strict=True):
            packet.pts = packet.dts = int(stamp)
        return packets

    return change


def joined(path, start=EVEN[30], *, then=None, **how):
    """Two recordings of 30 frames, end to end as `cat` leaves them."""
    first = copied(path.with_name(f"1 {path.name}"), shifted(1000), length=30, **how)
    later = how | (then or {}) | {"first": 30, "length": 30}
    second = copied(path.with_name(f"2 {path.name}"), shifted(1000 + int(start)), **later)
    path.write_bytes(first.read_bytes() + second.read_bytes())
    return path


def rejoined(path, *, once=False, **how):
    """The same in another container. With `once`, only its first keyframe describes each part."""
    parts = joined(path.with_name(f"{path.name}.ts"), **how)
    with av.open(str(parts)) as source, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(_packets(source)):
            units = bytes(packet).split(b"\0\0\1")[1:]
            kept = [unit for unit in units if not (once and number % 30 and unit[0] & 31 in (7, 8))]
            copy = av.Packet(b"".join(b"\0\0\1" + unit for unit in kept))
            copy.stream, copy.time_base, copy.duration = stream, MILLISECOND, 40
            copy.pts, copy.dts, copy.is_keyframe = packet.pts, packet.dts, packet.is_keyframe
            output.mux(copy)
    return path


def continued(path, then, **how):
    """Two recordings of 30 frames as one stream."""
    second = plain(path.with_name(f"2 {path.name}.mp4"), first=30, length=30, **how, **then)
    with av.open(str(second)) as source:
        later = shifted(1200)(_packets(source))
        return copied(path, lambda packets: packets + later, length=30, **how)


def patched(path, *edits, **how):
    """Each edit is a marker in the file, a distance from it, and the bytes to put there."""
    data = bytearray(plain(path, **how).read_bytes())
    for marker, distance, new in edits:
        at = data.index(marker) + distance
        data[at : at + len(new)] = new
    path.write_bytes(data)
    return path


def case(make, *arguments, **how):
    truth = {
        field: how.pop(field) for field in ("numbers", "milliseconds", "slack") if field in how
    }
    size = how.get("size", (144, 192))
    return Case(lambda path: make(path, *arguments, **how), size=size, **truth)


def from_frame(first):
    return {"numbers": range(first, LENGTH), "milliseconds": EVEN[: LENGTH - first]}


REPEATED = EVEN - 40 * np.isin(np.arange(LENGTH), (10, 24, 30))
AFTER_SOUND = np.where(EVEN > 0, EVEN + 1000, 0)
VARIABLE = {"stamps": UNEVEN, "milliseconds": UNEVEN[:LENGTH] - UNEVEN[0]}
SLOWING = EVEN + 60 * np.maximum(np.arange(LENGTH) - 40, 0)
KEEP_NEGATIVE = {"avoid_negative_ts": "disabled"}
ODD_NAME = 'it\'s "é" 100%d a=b, [c] (d) #?.mp4'
SMALLER = {"size": (96, 128)}

TIMING = {
    "variable.mp4": case(plain, **VARIABLE),
    "variable.mkv": case(plain, **VARIABLE),
    "variable.ts": case(plain, **VARIABLE),
    "variable.webm": case(plain, **VARIABLE, **CODECS["vp9"]),
    "late.mp4": case(copied, shifted(5000)),
    "late.mkv": case(copied, shifted(5000)),
    "negative.mkv": case(copied, shifted(-400), muxer=KEEP_NEGATIVE),
    "negative and variable.mkv": case(
        copied, restamped(SLOWING - 200), milliseconds=SLOWING, muxer=KEEP_NEGATIVE, **NO_B_FRAMES
    ),
    "wrapping.ts": case(copied, shifted(2**33 // 90 - 1000)),
    "repeated.mkv": case(copied, restamped(REPEATED), milliseconds=REPEATED, **NO_B_FRAMES),
    "repeated.webm": case(copied, restamped(REPEATED), milliseconds=REPEATED, **CODECS["vp9"]),
    "stamped in decoding order.mp4": case(copied, restamped(EVEN)),
    "trimmed.mp4": case(copied, shifted(-400), **from_frame(10)),
    "trimmed hevc.mov": case(copied, shifted(-400), **from_frame(10), **CODECS["hevc"]),
    "trimmed with sound.mp4": case(copied, shifted(-400), sound=-400, **from_frame(10)),
    "trimmed at its end.mp4": case(
        patched, (b"elst", 12, (2000).to_bytes(4)), numbers=range(50), milliseconds=EVEN[:50]
    ),
    "trimmed in an open group.mkv": case(
        copied, shifted(0, drop=21), options=OPEN_GOP, **from_frame(22)
    ),
    "begun between keyframes.ts": case(copied, shifted(0, drop=9), **from_frame(24)),
    "begun between keyframes hevc.ts": case(
        copied, shifted(0, drop=9), **from_frame(22), **CODECS["hevc"]
    ),
    "begun between keyframes mpeg4.mkv": case(
        copied, shifted(0, drop=9), **from_frame(24), **CODECS["mpeg4"]
    ),
    "joined.ts": case(joined),
    "joined and starting again.ts": case(joined, 0),
    "joined and overlapping.ts": case(joined, 20, options={"g": "100"}),
    "joined an hour later.ts": case(joined, 3_600_000),
    "sound first.mp4": case(copied, sound=0),
    "sound first.mkv": case(copied, sound=0),
    "sound first.ts": case(copied, sound=0),
    "sound a second early.mp4": case(copied, shifted(1000), sound=0, milliseconds=AFTER_SOUND),
    "sound a second early.mkv": case(
        copied, shifted(1000), sound=0, milliseconds=AFTER_SOUND, slack=22
    ),
    "sound on another clock.ts": case(copied, shifted(20_000), sound=0),
    "sound a second late.mkv": case(copied, sound=1000),
    "wrong count.avi": case(patched, (b"avih", 24, b"\7"), (b"strh", 40, b"\7"), **CODECS["mpeg4"]),
    "wrong rate.mkv": case(patched, (b"\x23\xe3\x83\x84", 4, (10**7).to_bytes(4))),
    "wrong length.mkv": case(patched, (b"\x44\x89\x88", 3, np.array(9e4, ">f8").tobytes())),
    "wrong length.mp4": case(patched, (b"mvhd", 20, b"\1"), (b"mdhd", 20, b"\1")),
}
FORMATS = {
    f"{codec}.{ending}": case(plain, **CODECS[codec])
    for codec, endings in {
        "h264": ("MP4", "mkv", "mov", "avi", "ts", "m2ts", "flv"),
        "hevc": ("mp4", "mkv", "ts"),
        "vp9": ("webm", "mp4"),
        "av1": ("mp4", "webm"),
        "mpeg4": ("mp4", "mkv", "AVI", "ts"),
    }.items()
    for ending in endings
} | {
    "fragments.mp4": case(copied, muxer={"movflags": "frag_keyframe+empty_moov"}),
    "live.webm": case(copied, muxer={"live": "1"}, **CODECS["vp9"]),
    "all marked as keyframes.mp4": case(patched, (b"stss", 0, b"free")),
    "cover art.mp4": case(copied, cover=True),
    "cover art.mkv": case(copied, cover=True),
    "open groups.mkv": case(plain, options=OPEN_GOP),
    "open groups.ts": case(plain, options=OPEN_GOP),
    "gradual refresh.mp4": case(plain, options={"x264-params": "intra-refresh=1:keyint=20"}),
    ODD_NAME: case(plain),
}
PICTURES = {
    "ten bit.mkv": case(plain, pixel_format="yuv420p10le", **CODECS["hevc"]),
    "444.mp4": case(plain, pixel_format="yuv444p"),
    "lossless.mp4": case(plain, options=B_FRAMES | {"qp": "0"}),
    "grey.mp4": case(plain, pixel_format="gray"),
    "grey hevc.mp4": case(plain, pixel_format="gray", **CODECS["hevc"]),
    "odd.mp4": case(plain, size=(145, 191), pixel_format="yuv444p"),
    "odd.webm": case(plain, size=(145, 191), **CODECS["vp9"]),
    "interlaced.ts": case(plain, options=B_FRAMES | {"flags": "+ildct+ilme"}),
    "interlaced mpeg2.mpg": case(
        plain, codec="mpeg2video", options={"flags": "+ildct+ilme", "b": "2000000", "bf": "2"}
    ),
    "upside down.mp4": case(copied, shown=(180,), store=lambda image: image[::-1, ::-1]),
    "mirrored.mp4": case(copied, shown=(0, True), store=np.fliplr),
    "mirrored down.mkv": case(copied, shown=(0, False, True), store=np.flipud),
    "mirrored vp9.mp4": case(copied, shown=(0, True), store=np.fliplr, **CODECS["vp9"]),
    "turned and mirrored.mov": case(
        copied, shown=(90, True), store=lambda image: np.rot90(np.fliplr(image), -1)
    ),
    "turned back and mirrored.mov": case(
        copied, shown=(-90, True), store=lambda image: np.rot90(np.fliplr(image))
    ),
    "shrinking.ts": case(joined, then=SMALLER),
    "shrinking hevc.ts": case(joined, then=SMALLER, **CODECS["hevc"]),
    "shrinking.webm": case(continued, SMALLER, **CODECS["vp9"]),
    "shrinking.mp4": case(rejoined, then=SMALLER),
    "shrinking unannounced.mkv": case(rejoined, once=True, then=SMALLER),
}
CASES = TIMING | FORMATS | PICTURES


def made(name, tmp_path_factory):
    """The file of a case, which is written once for all tests."""
    path = tmp_path_factory.getbasetemp() / "awkward" / name
    return path if path.exists() else CASES[name].make(path)


def replaceable(path):
    """A video whose pictures all take the same bytes."""
    return plain(path, length=30, codec="rawvideo", options={})


def replace_a_picture(path):
    """Frame 7 becomes frame 0, and the file keeps its size and its time."""
    before = path.stat()
    with av.open(str(path)) as container:
        packets = [bytes(packet) for packet in container.demux()]
    path.write_bytes(path.read_bytes().replace(packets[7], packets[0]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
