"""Rendering as one CUDA kernel. No other module imports CuPy."""

import logging
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spotting.augment.layers import Layers, Normalize
from spotting.devices import cuda_major
from spotting.video import Size

log = logging.getLogger(__name__)

THREADS = 512
MOST_LAYERS = 2
FORMATS = (torch.float32, torch.float16, torch.bfloat16)
LAYER = np.dtype(
    [("frames", "u8")]
    + [(name, "i4") for name in ("count", "height", "width", "first", "top", "left", "flip")]
    + [(name, "f4") for name in ("blur", "hue", "saturation", "brightness", "contrast", "weight")]
    + [("warped", "i4"), ("warp", "f4", (2, 3))],
    align=True,
)


@cache
def compiled() -> Any | None:
    try:
        import cupy
    except ImportError:
        log.warning(
            "Augmenting with plain torch, which is slower. "
            f"CuPy is not installed: pip install cupy-cuda{cuda_major()}x"
        )
        return None
    return cupy.RawKernel(Path(__file__).with_suffix(".cu").read_text(), "render")


def render_into(output: Tensor, samples: Layers, normalize: Normalize) -> None:
    import cupy

    _, length, height, width, _ = output.shape
    depth = max(map(len, samples))
    assert depth <= MOST_LAYERS and output.is_contiguous()
    table = np.zeros((len(samples), depth), LAYER)
    for row, layers in zip(table, samples, strict=True):
        for column, (frames, first, look, weight) in enumerate(layers):
            assert frames.is_contiguous() and frames.device == output.device
            warp = look.warp(Size(height, width))
            shown = *look[:8], weight, *((False, 0) if warp is None else (True, warp))
            row[column] = (frames.data_ptr(), *frames.shape[:3], first, *shown)
    on_card = (
        torch.from_numpy(table.view(np.uint8)).pin_memory().to(output.device, non_blocking=True)
    )

    arguments = (
        np.uint64(on_card.data_ptr()),
        np.int32(depth),
        np.uint64(output.data_ptr()),
        *np.array([FORMATS.index(output.dtype), height, width], np.int32),
        *np.array([*normalize.mean, *(1 / std for std in normalize.std)], np.float32),
    )
    stream = torch.cuda.current_stream(output.device).cuda_stream
    with cupy.cuda.Device(output.device.index), cupy.cuda.ExternalStream(stream):
        kernel = compiled()
        assert kernel is not None
        kernel((length, len(samples)), (THREADS,), arguments)
