"""The same work by opensportslib 0.3.3, through its own data sets, model and loops."""

import json
import multiprocessing
import sys
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import av
import timm
import torch

from benchmarks.bench import BATCH, BATCH_FRAMES, CLASSES, STRIDE, Bench, high_definition, seconds

# It imports these for uploads and logging, which no benchmark reaches.
for _name in ("boto3", "botocore", "botocore.config", "botocore.exceptions", "wandb"):
    sys.modules[_name] = mock.MagicMock()

from opensportslib.core.utils import video_processing  # noqa: E402
from opensportslib.datasets import localization_dataset as datasets  # noqa: E402
from opensportslib.metrics.localization_metric import (  # noqa: E402
    infer_and_process_predictions_e2e,
)
from opensportslib.models.base.e2e import E2EModel  # noqa: E402

NUMBERS = {name: number for number, name in enumerate(CLASSES, start=1)}
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
STEPS = 3

multiprocessing.set_start_method("fork", force=True)  # its data sets cannot be pickled


def _model(backbone: str = "rny002_gsm", device: str = "cuda") -> Any:
    config = SimpleNamespace(
        TRAIN=SimpleNamespace(criterion=SimpleNamespace(type="CrossEntropyLoss"))
    )
    create = timm.create_model
    with mock.patch.object(timm, "create_model", lambda name, **_: create(name)):
        parts = SimpleNamespace(type=backbone), SimpleNamespace(type="gru")
        model = E2EModel(config, 1 + len(CLASSES), *parts, BATCH[1], "rgb", device)
    return model


def _options(bench: Bench, video: Path, stride: int) -> dict[str, Any]:
    events = [{"head": "action", "label": CLASSES[0], "position_ms": 1000}]
    sample = {"inputs": [{"type": "video", "path": video.name}], "events": events}
    file = bench.scratch / "peer.json"
    file.write_text(json.dumps({"labels": {"action": {"labels": CLASSES}}, "data": [sample]}))
    return {
        "classes": NUMBERS,
        "label_file": str(file),
        "video_dir": str(video.parent),
        "modality": "rgb",
        "clip_len": BATCH[1],
        "input_fps": 25,
        "extract_fps": 25 / (stride + 0.01),  # it truncates the ratio to get its stride
        "IMAGENET_MEAN": MEAN,
        "IMAGENET_STD": STD,
        "TARGET_HEIGHT": BATCH[2],
        "TARGET_WIDTH": BATCH[3],
    }


def _with_dali(kind: Any, **options: Any) -> Any:
    loader = kind(batch_size=BATCH[0], output_map=["data", "label"], devices=[0], **options)
    loader.close = loader.delete
    return closing(loader)


class _Few:
    """Some steps of an epoch."""

    def __init__(self, batches: Any, count: int) -> None:
        self.batches, self.count = batches, count

    def __iter__(self) -> Any:
        return islice(self.batches, self.count)

    def __len__(self) -> int:
        return self.count


@cache
def _training(bench: Bench, backbone: str) -> tuple[float, float, float]:
    """Frames per second, straight from video as always, and the peak GiB allocated and reserved."""
    model = _model(backbone)
    optimizer, scaler = model.get_optimizer({"lr": 1e-3})
    options = _options(bench, bench.half, STRIDE) | {"is_eval": False, "mixup": True}
    torch.cuda.reset_peak_memory_stats()
    with _with_dali(datasets.DaliDataSet, epochs=1, dataset_len=999, **options) as loader:
        model.epoch(_Few(loader, 1), True, optimizer, scaler)
        taken = seconds(lambda: model.epoch(_Few(loader, STEPS), True, optimizer, scaler))
    allocated, reserved = torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
    return STEPS * BATCH_FRAMES / taken, allocated / 2**30, reserved / 2**30


def _store_fill_fps(bench: Bench) -> float:
    """It has no store: this is its reader going once through the video, and writing nothing."""
    with av.open(str(bench.half)) as container:
        frames = sum(1 for packet in container.demux(video=0) if packet.size)

    def read() -> None:
        with _with_dali(datasets.DaliDataSetVideo, **_options(bench, bench.half, STRIDE)) as loader:
            for _ in loader:
                pass

    return frames / seconds(read)


def _predict(bench: Bench, video: Path, stride: int) -> float:
    model, options = _model(), _options(bench, video, stride)
    model.predict(torch.zeros(*BATCH[:2], 3, *BATCH[2:], device="cuda"))

    def predict() -> None:
        with _with_dali(datasets.DaliDataSetVideo, overlap_len=BATCH[1] // 2, **options) as loader:
            _infer(model, True, loader, batch_size=BATCH[0])

    return seconds(predict)


def _predict_cpu_s(bench: Bench) -> float:
    """With TSM, since its GSM cannot run on a CPU."""
    model, options = _model("rny002_tsm", "cpu"), _options(bench, bench.minute, STRIDE)
    clips = partial(datasets.ActionSpotVideoDataset, overlap_len=BATCH[1] // 2, **options)
    return seconds(
        lambda: _infer(model, False, clips(), batch_size=2, num_workers=1, pin_memory=False)
    )


def _infer(model: Any, dali: bool, clips: Any, **loading: Any) -> None:
    settings = SimpleNamespace(**loading)
    infer_and_process_predictions_e2e(model, dali, clips, "test", NUMBERS, None, False, settings)


def _forward_fps(bench: Bench) -> float:
    model, clips = _model(), torch.randn(*BATCH[:2], 3, *BATCH[2:], device="cuda")
    model.predict(clips)
    return BATCH_FRAMES / seconds(lambda: model.predict(clips), 5)


def _augment_ms(bench: Bench) -> float:
    transform = video_processing._get_deferred_rgb_transform(MEAN, STD)
    frames = torch.rand(2, *BATCH[:2], 3, *BATCH[2:], device="cuda")
    batch = {"frame": frames[0], "mix_frame": frames[1], "mix_weight": torch.rand(BATCH[0])}

    def augment() -> None:
        for _ in range(10):
            video_processing._load_frame_deferred(transform, batch, "cuda")

    augment()
    return 100 * seconds(augment)


MEASURES: dict[str, Callable[[Bench], float]] = {
    "train_fps": lambda bench: _training(bench, "rny002_gsm")[0],
    "train_gib": lambda bench: _training(bench, "rny002_gsm")[1],
    "train_reserved_gib": lambda bench: _training(bench, "rny002_gsm")[2],
    "train_direct_fps": lambda bench: _training(bench, "rny002_gsm")[0],
    "train_800mf_fps": lambda bench: _training(bench, "rny008_gsm")[0],
    "store_fill_fps": _store_fill_fps,
    "predict_half_s": lambda bench: _predict(bench, bench.half, STRIDE),
    **high_definition(_predict),
    "forward_fps": _forward_fps,
    "augment_ms": _augment_ms,
    "predict_cpu_s": _predict_cpu_s,
}
