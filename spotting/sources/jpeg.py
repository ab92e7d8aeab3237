"""Decoding the JPEGs of the store and of frame folders."""

import threading
from collections.abc import Sequence

import numpy as np
import simplejpeg
import torch
from torch import Tensor

from spotting.sources import dali
from spotting.video.picture import Pixels, Size


class JpegDecoder:
    """Any number of threads may share one."""

    def __init__(self, device: torch.device, *, use_dali: bool) -> None:
        self._device, self._use_dali = device, use_dali
        self._thread = threading.local()

    def decode(self, jpegs: Sequence[Pixels], size: Size) -> Tensor:
        if self._use_dali:
            if not hasattr(self._thread, "pipeline"):
                self._thread.pipeline = dali.JpegPipeline(self._device)
            return self._thread.pipeline.decode(jpegs)
        frames = np.empty((len(jpegs), *size, 3), np.uint8)
        for jpeg, frame in zip(jpegs, frames, strict=True):
            simplejpeg.decode_jpeg(jpeg, buffer=frame)
        return torch.from_numpy(frames).to(self._device)
