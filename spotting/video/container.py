"""Opening a file with PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from spotting.errors import SpottingError
from spotting.video.picture import MOST_PIXELS, TOO_LARGE, Size, check_pixels

# Formats that hold their own pictures. FFmpeg goes by content, and would follow a playlist that is
# named like a video to other files or to the network.
FORMATS = "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf,ogg,nut,dv,gif,ivf,yuv4mpegpipe"
BARE_FORMATS = "h264,hevc,m4v,mpegvideo,obu,mjpeg"
OPENING = {"protocol_whitelist": "file", "format_whitelist": f"{FORMATS},{BARE_FORMATS}"}
DECODING = {"max_pixels": str(MOST_PIXELS * 9 // 8)}  # decoders count their padding
STILLS = ("mjpeg", "png")  # Matroska files hold cover art as a video of one frame

# PyAV 18, the last for Python 3.11, would refuse a file for a title that is not UTF-8.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


def damage(path: Path, stream: av.VideoStream, stamp: int | None) -> SpottingError:
    if stamp is None:
        return SpottingError(f"{path} is damaged or cut off")
    seconds = max(0, stamp - (stream.start_time or 0)) * float(stream.time_base or 0)
    return SpottingError(f"{path} is damaged or cut off at {seconds:.1f} s")


@contextmanager
def open_stream(
    path: Path, threads: int = 1, *, parse: bool = True
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The first stream of moving pictures. Whatever FFmpeg raises becomes a named error.

    Without `parse`, FFmpeg takes the container's word on packets and keyframes, which is quicker.
    """
    doubt = ""
    try:
        with _open(path, OPENING if parse else OPENING | {"fflags": "+noparse"}) as container:
            stream = moving_pictures(path, container)
            decoder = stream.codec_context
            check_pixels(path, Size(decoder.height, decoder.width))
            if not decoder.width:  # as a decoder leaves it on refusing the size
                doubt = f". It is damaged, or its frames have {TOO_LARGE}"
            decoder.thread_count, decoder.thread_type = threads, "AUTO"
            # The HEVC decoder marks no picture as damaged, and passes over errors unless told.
            strict = {"err_detect": "explode"} if decoder.name == "hevc" else {}
            decoder.options = {**DECODING, **strict}
            yield container, stream
    except av.FFmpegError as error:
        raise SpottingError(f"Cannot decode {path}: {error.strerror}{doubt}") from None


def demux(container: InputContainer, *streams: av.VideoStream) -> Iterator[av.Packet]:
    """Without the empty packets that PyAV adds, on which it fails if a stream has begun late."""
    for packet in container.demux(*streams):
        if packet.size:
            yield packet
        elif packet.dts is None:
            return


def _open(path: Path, options: dict[str, str]) -> InputContainer:
    try:
        return av.open(f"file:{path}", options=DECODING, container_options=options, **_LENIENT)
    except (av.ArgumentError, av.InvalidDataError, av.EOFError):
        cause = "damaged, cut off or not a video file" if path.stat().st_size else "empty"
        raise SpottingError(f"Cannot decode {path}: it is {cause}") from None


def moving_pictures(path: object, container: InputContainer) -> av.VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise SpottingError(f"{path} holds no video")
    if not (known := [stream for stream in streams if stream.codec_context]):
        raise SpottingError(f"Cannot decode {path}: FFmpeg does not know its codec")
    return min(known, key=lambda stream: stream.codec_context.name in STILLS)
