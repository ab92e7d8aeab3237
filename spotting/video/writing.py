"""Encoding pictures into a video file."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import cast

import av

from spotting.video.picture import Pixels

BT601 = 6  # as FFmpeg numbers it


def write_video(
    path: Path,
    pictures: Iterable[Pixels],
    rate: Fraction | int,
    *,
    codec: str = "libx264",
    options: Mapping[str, str] | None = None,
) -> None:
    """Write RGB pictures at a steady rate. `options` go to the encoder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w") as output:
        stream = cast(av.VideoStream, output.add_stream(codec, rate, dict(options or {})))
        stream.codec_context.colorspace = BT601  # or players take HD pictures for BT.709
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode(None))
