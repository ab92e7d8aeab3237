"""Finding and reading the weights in another project's run folder. Nothing in it is executed."""

import pickle
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor

from spotting.errors import SpottingError, some
from spotting.files import read_json
from spotting.settings import convert

Peer = Literal["e2e_spot", "osl", "t_deed"]

BEST = ("best_checkpoint.pt", "checkpoint_best.pt")
WRAPPERS = ("module.", "backbone.", "head.")  # DataParallel's, and the OSL libraries'


class PeerWeights(NamedTuple):
    peer: Peer
    tensors: dict[str, Tensor]  # named as E2E-Spot and T-DEED name them


class _Epoch(Struct):
    epoch: int
    val_mAP: float | None = None


def find_weights(run: Path) -> Path:
    """The file itself, or the best checkpoint of a folder."""
    if run.is_file():
        return run
    if not run.is_dir():
        raise SpottingError(f"run={run} does not exist")
    files = sorted(file for file in run.glob("*.pt") if not file.name.startswith("optim_"))
    if not files:
        raise SpottingError(f"run={run} holds no .pt file")
    if len(files) == 1:
        return files[0]
    for name in (*BEST, *_best_by_history(run / "loss.json")):
        if run / name in files:
            return run / name
    raise SpottingError(
        f"Cannot tell which checkpoint in {run} is the best: pass one of "
        f"{some(file.name for file in files)} as run=FILE"
    )


def read_weights(file: Path) -> PeerWeights:
    try:
        with torch.serialization.safe_globals(_numpy_numbers()):
            content = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, OSError, ValueError):
        raise SpottingError(f"{file} is damaged, or is not a checkpoint of plain tensors") from None
    state = content.get("model_state_dict", content) if isinstance(content, dict) else None
    named = {str(key): value for key, value in state.items()} if isinstance(state, dict) else {}
    tensors = {_unwrapped(key): value for key, value in named.items()}
    if not (
        all(isinstance(value, Tensor) for value in tensors.values())
        and any(key.startswith("_features.") for key in tensors)
    ):
        raise SpottingError(
            f"{file} is not a model of E2E-Spot, OSL-ActionSpotting, opensportslib or T-DEED"
        )
    if "temp_enc" in tensors:
        return PeerWeights("t_deed", tensors)
    is_osl = any("backbone._features." in key for key in named)
    return PeerWeights("osl" if is_osl else "e2e_spot", tensors)


def _best_by_history(file: Path) -> list[str]:
    epochs = convert(read_json(file), list[_Epoch], file) if file.is_file() else []
    scores = {epoch.epoch: epoch.val_mAP for epoch in epochs if epoch.val_mAP}
    return [f"checkpoint_{max(scores, key=scores.__getitem__):03}.pt"] if scores else []


def _unwrapped(key: str) -> str:
    for wrapper in WRAPPERS:
        key = key.removeprefix(wrapper)
    return key


def _numpy_numbers() -> list[Any]:
    """The OSL libraries keep their best score, which may be a NumPy float, beside the weights."""
    scalar = np.float64(0).__reduce__()[0]
    floats = [type(np.dtype(kind)) for kind in (np.float32, np.float64)]
    return [scalar, (scalar, "numpy.core.multiarray.scalar"), np.dtype, *floats]
