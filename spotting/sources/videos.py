"""Frames straight from video files and frame folders."""

import itertools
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
from spotting.sampling.tracks import Track
from spotting.sources import dali
from spotting.sources.base import Request, Source
from spotting.sources.colour import resized, upright
from spotting.sources.jpeg import JpegDecoder
from spotting.sources.lanes import Lanes
from spotting.sources.pieces import Sharing, pieces
from spotting.sources.settings import Decoder, DecodeSettings
from spotting.video import FrameFolder, Video
from spotting.video.clock import Integers
from spotting.video.excerpt import cut_excerpt
from spotting.video.workers import cores, worker_pool

log = logging.getLogger(__name__)

JPEG_PIPELINES = 3


class Videos(Source):
    """Decodes with DALI where that is there, exact and worth starting, and with PyAV beside it."""

    def __init__(self, device: torch.device, settings: DecodeSettings) -> None:
        super().__init__(device)
        self.uses_dali = _uses_dali(device, settings.decoder)
        self.workers = settings.workers or cores()
        pipelines = settings.pipelines or (dali.pipelines(device) if self.uses_dali else 1)
        self._sharing = Sharing(pipelines, self.workers if settings.decoder == "auto" else 0)
        self.jpegs = JpegDecoder(device, use_dali=self.uses_dali)
        self.jpeg_threads = JPEG_PIPELINES if self.uses_dali else self.workers
        self._scratch = Path(self._resources.enter_context(TemporaryDirectory(prefix="spotting")))
        self._pyav = Lanes(self.workers, device, self._with_pyav)
        self._dali = Lanes(pipelines, device, self._with_dali)
        self._folders = Lanes(self.jpeg_threads, device, self._from_folder)
        for lanes in (self._pyav, self._dali, self._folders):
            self._resources.callback(lanes.close)
        self._decoded = itertools.count()
        self._refused: set[str] = set()
        ways = [f"DALI on {device} ({pipelines} pipelines)"] if self.uses_dali else []
        ways += [f"PyAV ({self.workers} processes)"] if settings.decoder != "dali" else []
        log.info(f"Decoding with {' and '.join(ways)}")

    def submit(self, request: Request) -> Future[Tensor]:
        if not isinstance(request.track.footage, Video):
            return self._folders.submit(request)
        on_card = self._suits_dali(request.track) and self._sharing.goes_to_card(request)
        return (self._dali if on_card else self._pyav).submit(request)

    def pieces(self, track: Track, frames: Integers) -> list[Request]:
        parts = pieces(track, frames)
        return self._sharing.share_out(parts) if self._suits_dali(track) else parts

    def _suits_dali(self, track: Track) -> bool:
        video = track.footage
        if not (self.uses_dali and isinstance(video, Video)):
            return False
        if dali.finds_frames_of(video, self.device):
            return True
        if (kind := f"{video.codec}, {video.picture.pixel_format}") not in self._refused:
            self._refused.add(kind)
            log.info(f"PyAV decodes files like {video.path} ({kind}), where DALI may not be exact")
        return False

    def _with_pyav(self, request: Request) -> Tensor:
        video, (frames, repeats) = cast(Video, request.track.footage), _distinct(request.frames)
        if next(self._decoded) == 0:  # one short clip is done before the workers could start
            pixels = np.stack(list(video.pictures(frames, request.track.size, self.workers)))
            return torch.from_numpy(np.ascontiguousarray(pixels[repeats]))
        # A file carries the pixels: the pool's one pipe would hold up every other worker.
        file, shape = self._own_folder() / "pixels", (len(frames), *request.shape[1:])
        worker_pool().submit(video.dump, frames, request.track.size, file).result()
        fetched = _loaded(file, shape, "cpu" if request.to_host else self.device)
        file.unlink()
        return fetched[repeats]

    def _with_dali(self, request: Request) -> Tensor:
        video, (frames, repeats) = cast(Video, request.track.footage), _distinct(request.frames)
        excerpt = worker_pool().submit(cut_excerpt, video, frames, self._own_folder()).result()
        picks = dali.can_pick(video, excerpt)
        decode = dali.pick_frames if picks else dali.decode_excerpt
        ycbcr = dali.gives_ycbcr(self.device) and not picks
        try:
            parts = [
                upright(decoded, video.picture, request.track.size, ycbcr=ycbcr)
                for decoded in decode(excerpt, self.device)
            ]
        except RuntimeError as error:
            raise SpottingError(
                f"DALI could not decode {video.path}; try source.decoder=pyav. It said: {error}"
            ) from None
        excerpt.path.unlink()
        return torch.cat(parts)[repeats].contiguous()

    def _from_folder(self, request: Request) -> Tensor:
        folder = cast(FrameFolder, request.track.footage)
        jpegs = [np.frombuffer(jpeg, np.uint8) for jpeg in folder.jpegs(request.frames)]
        return resized(self.jpegs.decode(jpegs, folder.size), request.track.size)

    def _own_folder(self) -> Path:
        folder = self._scratch / threading.current_thread().name
        folder.mkdir(exist_ok=True)
        return folder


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


def _loaded(file: Path, shape: tuple[int, ...], device: torch.device | str) -> Tensor:
    """Mapped, not read: malloc keeps the largest buffer of every thread, long after it is freed."""
    return torch.from_numpy(np.memmap(file, np.uint8, "c", shape=shape)).to(device, copy=True)


def _distinct(frames: Integers) -> tuple[Integers, Integers | slice]:
    """Each frame once, and the index that brings the repeats back."""
    distinct, repeats = np.unique(frames, return_inverse=True)
    return distinct, slice(None) if len(distinct) == len(frames) else repeats
