"""Opening a file with PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from spotting.errors import SpottingError

# PyAV 18, the last for Python 3.11, would refuse a file for a title that is not UTF-8.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


@contextmanager
def open_stream(path: Path, threads: int = 1) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The first stream of moving pictures. Whatever FFmpeg raises becomes a named error."""
    try:
        # The protocol is fixed so that no file name or playlist can open a network address.
        with av.open(
            f"file:{path}",
            container_options={"protocol_whitelist": "file"},
            **_LENIENT,
        ) as container:
            for stream in container.streams.video:
                if not stream.disposition & Disposition.attached_pic:
                    stream.codec_context.thread_count = threads
                    stream.codec_context.thread_type = "AUTO"
                    yield container, stream
                    return
            raise SpottingError(f"{path} holds no video")
    except av.FFmpegError as error:
        raise SpottingError(f"Cannot decode {path}: {error.strerror}") from None
