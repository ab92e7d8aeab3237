"""What another project's config says about how its model saw the videos."""

import math
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from spotting.annotations.classes import tidy
from spotting.errors import SpottingError, some
from spotting.files import read_json, read_yaml
from spotting.settings import Rate, convert

NEARLY_WHOLE = 0.0011  # opensportslib takes 29.97 for 30 when it chooses a stride


class Record(NamedTuple):
    file: Path | None
    facts: dict[str, Any]  # by the names of `Facts`
    dataset: str | None = None
    classes: tuple[str, ...] | None = None
    used_dali: bool = False


def read_record(folder: Path) -> Record:
    if (folder / "config.yaml").is_file():
        return _from_yaml(folder / "config.yaml")
    if (folder / "config.json").is_file():
        return _from_json(folder / "config.json")
    # T-DEED's configs are named after the model.
    named = [file for file in sorted(folder.glob("*.json")) if b'"feature_arch"' in _start(file)]
    if len(named) > 1:
        raise SpottingError(f"Rename the one of {some(named)} that fits the weights to config.json")
    return _from_json(named[0]) if named else Record(None, {})


def _start(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(1 << 14)


def _from_json(file: Path) -> Record:
    """E2E-Spot's and T-DEED's."""
    config = convert(read_json(file), dict[str, Any], file)
    if (modality := config.get("modality", "rgb")) != "rgb":
        raise SpottingError(f"{file} is for {modality!r} input: only RGB models can be imported")
    facts = {"clip_length": config.get("clip_len")}
    if "crop_dim" in config:
        facts["crop"] = _crop(config["crop_dim"], file)
    return Record(file, facts, str(config.get("dataset")))


def _from_yaml(file: Path) -> Record:
    """opensportslib's, whether DATA is flat or nested."""
    config = read_yaml(file)

    def data(flat: str, nested: str) -> Any:
        return _lookup(config, f"DATA.{flat}") or _lookup(config, f"DATA.{nested}")

    facts = {
        "clip_length": data("clip_len", "inputs.video.sampling.clip_len"),
        "height": data("target_height", "inputs.video.transform.resize.height"),
        "width": data("target_width", "inputs.video.transform.resize.width"),
        "crop": _crop(data("crop_dim", "inputs.video.params.crop_dim"), file),
        "mean": data("imagenet_mean", "inputs.video.transform.normalization.mean"),
        "std": data("imagenet_std", "inputs.video.transform.normalization.std"),
    }
    rates = [data(name, f"inputs.video.sampling.{name}") for name in ("input_fps", "extract_fps")]
    if all(rates):
        source, wanted = convert(rates, tuple[Rate, Rate], file)
        whole = round(source) if abs(round(source) / source - 1) < NEARLY_WHOLE else source
        stride = max(1, math.floor(whole / wanted))
        facts |= {"stride": stride, "rate": source / stride}
    classes = data("classes", "common.classes")
    loaders = data("train.type", "common.splits.train.type"), data("", "common.runtime")
    return Record(
        file,
        facts,
        classes=tuple(map(tidy, classes)) if isinstance(classes, list) else None,
        used_dali=bool(_lookup(config, "dali")) or "dali" in str(loaders).lower(),
    )


def _lookup(config: Any, path: str) -> Any:
    return reduce(
        lambda at, key: at.get(key) if isinstance(at, dict) else None, path.split("."), config
    )


def _crop(side: Any, file: Path) -> int:
    """They write null or -1 for none."""
    return max(0, convert(side or 0, int, file))
