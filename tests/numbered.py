"""Videos with the number of each frame drawn into it, as 4 x 4 black and white cells."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import simplejpeg

from spotting.annotations import Entry, Event
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from spotting.sampling.tracks import Track, place_events
from spotting.video import Clock, FrameFolder, Size, open_video

B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:keyint=24:scenecut=0"}
OPEN_GOP = {"x264-params": "bframes=3:b-adapt=0:keyint=22:scenecut=0:open-gop=1"}
HEVC = {"x265-params": "keyint=22:scenecut=0:log-level=none"}
VP9 = {"g": "24", "deadline": "realtime", "crf": "10", "b": "0"}


def picture(number, size=(144, 192)):
    cells = (number >> np.arange(16) & 1).reshape(4, 4).astype(np.uint8) * 200 + 28
    return cells.repeat(size[0] // 4, 0).repeat(size[1] // 4, 1)[..., None].repeat(3, 2)


def numbers(frames):
    frames = np.asarray(frames.cpu() if hasattr(frames, "cpu") else frames)
    rows, columns = ((np.arange(4) * 2 + 1) * side // 8 for side in frames.shape[1:3])
    cells = frames[:, rows][:, :, columns, 1].reshape(len(frames), 16) > 128
    return (cells << np.arange(16)).sum(1).tolist()


def encode(path, pictures, rate=25, codec="libx264", options=B_FRAMES, **extras):
    """`stamps` are in milliseconds; `colours` is (matrix, full range); `turns` go anticlockwise."""
    stamps, colours, turns = extras.get("stamps"), extras.get("colours"), extras.get("turns", 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, rate, dict(options))
        stream.codec_context.height, stream.codec_context.width = np.rot90(
            pictures[0], -turns
        ).shape[:2]
        stream.codec_context.pix_fmt = extras.get("pixel_format", "yuv420p")
        if stamps is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if turns:
            stream.set_display_rotation(90 * turns)
        for number, pixels in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.rot90(pixels, -turns).copy(), "rgb24")
            if colours:
                matrix, levels = colours[0], "JPEG" if colours[1] else "MPEG"
                frame = frame.reformat(
                    format="yuv420p", dst_colorspace=matrix, dst_color_range=levels
                )
                stream.codec_context.colorspace = frame.colorspace
                stream.codec_context.color_range = frame.color_range
            if stamps is not None:
                frame.pts, frame.time_base = int(stamps[number]), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def video(path, length, size=(144, 192), **options):
    return encode(path, [picture(number, size) for number in range(length)], **options)


def folder(path, length, name="{:06}.jpg", first=0):
    path.mkdir(parents=True)
    for number in range(length):
        (path / name.format(first + number)).write_bytes(simplejpeg.encode_jpeg(picture(number)))
    return path


def track_of(path, stride=1, height=None, events=()):
    footage = open_video(path)
    size = Framing(height, None, None).resized(footage)
    return _track(footage, Sampling(stride), size, events)


def imagined_track(length, events=(), stride=1):
    """A track without a video behind it. `events` are (frame, class number)."""
    size = Size(32, 48)
    footage = FrameFolder(Path("imagined"), Clock.steady(length, 25), size, 1.5, "%d.jpg", 0)
    return _track(footage, Sampling(stride), size, events)


def _track(footage, sampling, size, events):
    timeline = sampling.timeline(footage.clock)
    entry = Entry("", footage.path, tuple(Event("abc"[label], frame) for frame, label in events))
    placed = place_events(entry, timeline, "abc")
    return Track(footage.path.stem, footage, timeline, size, *placed, entry)


UNEVEN = np.cumsum(np.random.default_rng(0).choice([20, 40, 100], 70))

# Each is a file name, and how `video` makes it.
KINDS = {
    "b frames.mp4": {},
    "ntsc.mkv": {"rate": Fraction(30000, 1001)},
    "ntsc.mp4": {"rate": Fraction(30000, 1001)},
    "open gop.mp4": {"options": OPEN_GOP},
    "uneven.mp4": {"stamps": UNEVEN},
    "late.mkv": {"stamps": 5000 + 40 * np.arange(70)},
    "broadcast.ts": {},
    "phone.mov": {"turns": 3},
    "hevc.mp4": {"codec": "libx265", "options": HEVC},
    "ten bit.mp4": {"pixel_format": "yuv420p10le"},
    "vp9.webm": {"codec": "libvpx-vp9", "options": VP9},
    "vp9 uneven é 100%.mkv": {"codec": "libvpx-vp9", "options": VP9, "stamps": UNEVEN},
    "vp9 phone.mp4": {"codec": "libvpx-vp9", "options": VP9, "turns": 1},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2", "b": "2000000"}},
    "h264.avi": {},
}
