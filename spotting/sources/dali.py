"""DALI's pipelines. No other module imports DALI."""

import ctypes
import math
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spotting.sources.colour import MATRICES, WEIGHTS
from spotting.video import Size, Video
from spotting.video.excerpt import Excerpt
from spotting.video.picture import Pixels

JPEG_BATCH = 128
SEQUENCE, SEQUENCE_BYTES = 128, 50_000_000  # at most, in one run of a video pipeline
YIELD_BYTES = 32_000_000
PICKED_BYTES = 200_000_000
BLOCK = 16
PROFILES = ("Constrained Baseline", "Baseline", "Main", "High", "Profile 0")


@cache
def is_installed() -> bool:
    """Without importing it, which takes longer than a short clip does."""
    return find_spec("nvidia") is not None and find_spec("nvidia.dali") is not None


def pipelines(device: torch.device) -> int:
    """Two for each NVDEC engine, as each waits for its frames. Cards that are built for data
    centres have many engines, and the rest have few.
    """
    capability = torch.cuda.get_device_capability(device) if device.type == "cuda" else (0, 0)
    return 2 * {(8, 0): 5, (9, 0): 7, (10, 0): 7, (10, 3): 7}.get(capability, 2)


def finds_frames_of(video: Video, device: torch.device) -> bool:
    """Whether DALI gives this file's frames exactly.

    On NVDEC it takes each packet for one picture, which the hidden frames of VP9 and AV1 and the
    fields of interlaced video break. It takes every surface for 8-bit 4:2:0, sets its decoder up
    once, and cannot start H.264 at an open group. On a CPU it has no H.264 or HEVC and no working
    YCbCr, and so serves only to test these pipelines.
    """
    if not gives_ycbcr(device) and video.picture.matrix in WEIGHTS:
        return False
    codecs = ("h264", "hevc") if device.type == "cuda" else ("vp9",)
    coding = video.coding
    smallest = 144 if video.codec == "hevc" else 48
    largest = 8192 if video.codec == "hevc" else 4096
    return (
        video.codec in codecs
        and video.access == "packets"
        and video.picture.pixel_format in ("yuv420p", "yuvj420p")
        and video.picture.matrix in MATRICES
        and not video.picture.interlaced
        and coding.profile in PROFILES
        and not (coding.is_grey or coding.needs_recovery or coding.changes)
        and all(smallest <= side <= largest and side % 2 == 0 for side in video.size)
        and (video.codec != "hevc" or _fills_its_blocks(coding.size))
    )


def _fills_its_blocks(coded: Size) -> bool:
    """NVDEC rounds each side up, as from x265's 1080 to 1088, and no excerpt can undo that. DALI
    would then take a decoder that was made for 1088, or else keep a hundred new ones on the card.
    """
    return coded.height % BLOCK == coded.width % BLOCK == 0


def gives_ycbcr(device: torch.device) -> bool:
    """YCbCr is wanted, because DALI's own conversion to RGB takes all video for BT.601."""
    return device.type == "cuda"


def can_pick(video: Video, excerpt: Excerpt) -> bool:
    """DALI's decoder opens sooner than its reader, and fetches only the frames that are wanted.
    But it gives them all at once, and only as RGB by BT.601.
    """
    is_small = 3 * len(excerpt.wanted) * math.prod(excerpt.size) <= PICKED_BYTES
    return is_small and video.picture.matrix not in WEIGHTS


def pick_frames(excerpt: Excerpt, device: torch.device) -> Sequence[Tensor]:
    """The wanted frames as uint8 RGB [n, H, W, 3], a few at a time."""
    from nvidia.dali import fn

    with _pipeline(1, 1, device) as pipeline:
        picked = fn.decoders.video(
            fn.external_source(name="file", no_copy=True),
            frames=excerpt.wanted.tolist(),
            device="mixed" if device.type == "cuda" else "cpu",
            pad_mode="none",
            affine=False,
        )
        pipeline.set_outputs(picked)
    pipeline.build()
    mapped = np.memmap(excerpt.path, np.uint8, "c")  # copies would pile up in each thread's heap
    (batch,) = pipeline.run(file=[mapped])
    frames = _copied(batch, device)[0, :, *excerpt.shown]
    return frames.split(1 + YIELD_BYTES // frames[0].numel())


def decode_excerpt(excerpt: Excerpt, device: torch.device) -> Iterator[Tensor]:
    """The wanted frames as uint8 [n, H, W, 3], a few at a time."""
    from nvidia.dali import fn, types

    length = max(1, min(SEQUENCE, excerpt.length, SEQUENCE_BYTES // (3 * math.prod(excerpt.size))))
    with _pipeline(1, 1, device) as pipeline:
        sequences = fn.experimental.readers.video(
            device="gpu" if device.type == "cuda" else "cpu",
            filenames=[str(excerpt.path)],
            sequence_length=length,
            pad_mode="constant",
            image_type=getattr(types.DALIImageType, "YCbCr" if gives_ycbcr(device) else "RGB"),
        )
        pipeline.set_outputs(sequences)
    pipeline.build()
    rows = torch.from_numpy(excerpt.wanted % length).to(device)
    waiting = []
    for start in range(0, excerpt.length, length):
        (batch,) = pipeline.run()
        first, last = excerpt.wanted.searchsorted([start, start + length])
        if first < last:
            sequence = _copied(batch, device)[0, :, *excerpt.shown]
            waiting.append(sequence.index_select(0, rows[first:last]))
        if sum(map(torch.numel, waiting)) > YIELD_BYTES:
            yield torch.cat(waiting)
            waiting = []
    if waiting:
        yield torch.cat(waiting)


class JpegPipeline:
    """Decodes JPEGs of one size, on the card's JPEG engines where it has any. For one thread."""

    def __init__(self, device: torch.device) -> None:
        from nvidia.dali import fn, types

        self._device = device
        with _pipeline(JPEG_BATCH, 2, device) as self._pipeline:
            images = fn.decoders.image(
                fn.external_source(name="jpegs", dtype=types.DALIDataType.UINT8, ndim=1),
                device="mixed" if device.type == "cuda" else "cpu",
                hw_decoder_load=1.0,
                jpeg_fancy_upsampling=False,  # it would blend the frames of a sheet
                adjust_orientation=False,
            )
            self._pipeline.set_outputs(images)
        self._pipeline.build()

    def decode(self, jpegs: Sequence[Pixels]) -> Tensor:
        parts = [
            _copied(self._pipeline.run(jpegs=list(jpegs[at : at + JPEG_BATCH]))[0], self._device)
            for at in range(0, len(jpegs), JPEG_BATCH)
        ]
        return torch.cat(parts) if len(parts) > 1 else parts[0]


def _copied(batch: Any, device: torch.device) -> Tensor:
    """Not through DLPack: DALI then waits for the whole device whenever a tensor is let go."""
    (shape,) = set(batch.shape())
    tensor = torch.empty(len(batch), *shape, dtype=torch.uint8, device=device)
    address = ctypes.c_void_p(tensor.data_ptr())
    if device.type == "cuda":
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        batch.copy_to_external(address, stream, non_blocking=False)
    else:
        batch.copy_to_external(address)
    return tensor


def _pipeline(batch_size: int, threads: int, device: torch.device) -> Any:
    from nvidia.dali import Pipeline

    card = device.index if device.type == "cuda" else None
    return Pipeline(batch_size, threads, card, prefetch_queue_depth=1, exec_dynamic=True)
