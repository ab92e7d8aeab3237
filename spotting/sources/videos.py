"""Frames straight from video files and frame folders."""

import logging
import threading
from concurrent.futures import Future
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import numpy as np
import torch
from torch import Tensor

from spotting.devices import cuda_major
from spotting.errors import SpottingError
from spotting.sources import dali
from spotting.sources.base import Request, Source
from spotting.sources.colour import resized, upright
from spotting.sources.jpeg import JpegDecoder
from spotting.sources.lanes import Lanes
from spotting.sources.settings import Decoder, DecodeSettings
from spotting.video import FrameFolder, Video
from spotting.video.clock import Integers
from spotting.video.excerpt import cut_excerpt
from spotting.video.workers import cores, worker_pool

log = logging.getLogger(__name__)

NVDEC_ENGINES = 7  # the most that a card has
JPEG_PIPELINES = 4
CONVERT_BYTES = 64_000_000


class Videos(Source):
    """Decodes with DALI where that is there and exact, and with PyAV otherwise."""

    def __init__(self, device: torch.device, settings: DecodeSettings) -> None:
        super().__init__(device)
        self.uses_dali = _uses_dali(device, settings.decoder)
        self.workers = settings.workers or cores()
        pipelines = settings.pipelines or NVDEC_ENGINES
        self.jpegs = JpegDecoder(device, use_dali=self.uses_dali)
        self.jpeg_threads = JPEG_PIPELINES if self.uses_dali else self.workers
        self._scratch = Path(self._resources.enter_context(TemporaryDirectory(prefix="spotting")))
        self._pyav = Lanes(self.workers, device, self._with_pyav)
        self._dali = Lanes(pipelines, device, self._with_dali)
        self._folders = Lanes(self.jpeg_threads, device, self._from_folder)
        for lanes in (self._pyav, self._dali, self._folders):
            self._resources.callback(lanes.close)
        self._refused: set[str] = set()
        log.info(f"Decoding with {self._description(pipelines)}")

    def submit(self, request: Request) -> Future[Tensor]:
        footage = request.track.footage
        if not isinstance(footage, Video):
            return self._folders.submit(request)
        if self.uses_dali:
            if dali.finds_frames_of(footage, self.device):
                return self._dali.submit(request)
            self._note_refusal(footage)
        return self._pyav.submit(request)

    def _with_pyav(self, request: Request) -> Tensor:
        video, (frames, repeats) = cast(Video, request.track.footage), _distinct(request.frames)
        # A file carries the pixels: the pool's one pipe would hold up every other worker.
        file = self._own_folder() / "pixels"
        worker_pool().submit(video.dump, frames, request.track.size, file).result()
        pixels = np.fromfile(file, np.uint8).reshape(-1, *request.shape[1:])
        file.unlink()
        return torch.from_numpy(pixels[repeats])

    def _with_dali(self, request: Request) -> Tensor:
        video, (frames, repeats) = cast(Video, request.track.footage), _distinct(request.frames)
        done: list[Tensor] = []
        waiting: list[Tensor] = []

        def convert() -> None:
            ycbcr = dali.gives_ycbcr(self.device)
            done.append(upright(torch.cat(waiting), video.picture, request.track.size, ycbcr=ycbcr))
            waiting.clear()

        for run in video.runs(frames):
            excerpt = worker_pool().submit(cut_excerpt, video, *run, self._own_folder()).result()
            try:
                for decoded in dali.decode_excerpt(excerpt, self.device):
                    if sum(part.numel() for part in waiting) > CONVERT_BYTES:
                        convert()
                    waiting.append(decoded)
            except RuntimeError as error:
                raise SpottingError(
                    f"DALI could not decode {video.path}; try source.decoder=pyav. It said: {error}"
                ) from None
            excerpt.path.unlink()
        convert()
        return torch.cat(done)[repeats].contiguous()

    def _from_folder(self, request: Request) -> Tensor:
        folder = cast(FrameFolder, request.track.footage)
        jpegs = [np.frombuffer(jpeg, np.uint8) for jpeg in folder.jpegs(request.frames)]
        return resized(self.jpegs.decode(jpegs, folder.size), request.track.size)

    def _own_folder(self) -> Path:
        folder = self._scratch / threading.current_thread().name
        folder.mkdir(exist_ok=True)
        return folder

    def _note_refusal(self, video: Video) -> None:
        kind = f"{video.codec}, {video.picture.pixel_format}"
        if kind not in self._refused:
            self._refused.add(kind)
            log.info(f"PyAV decodes files like {video.path} ({kind}), where DALI may not be exact")

    def _description(self, pipelines: int) -> str:
        if self.uses_dali:
            return f"DALI on {self.device}, {pipelines} pipelines"
        return f"PyAV, {self.workers} processes"


def _uses_dali(device: torch.device, decoder: Decoder) -> bool:
    if decoder == "pyav" or (decoder == "auto" and device.type != "cuda"):
        return False
    if dali.is_installed():
        return True
    advice = f"DALI is not installed: pip install nvidia-dali-cuda{cuda_major()}0"
    if decoder == "dali":
        raise SpottingError(advice)
    log.warning(f"Decoding on the CPU, which is slower. {advice}")
    return False


def _distinct(frames: Integers) -> tuple[Integers, Integers | slice]:
    """Each frame once, and the index that brings the repeats back."""
    distinct, repeats = np.unique(frames, return_inverse=True)
    return distinct, slice(None) if len(distinct) == len(frames) else repeats
