"""The options of a run from a release that had fewer."""

from collections.abc import Mapping
from typing import Any

# Each option that came later, with the value under which a run goes on as it began.
ADDED: dict[str, Any] = {
    "kind": "spot",
    "trust": False,
    "augment": {
        "upend": 0,
        "quarter_turn": 0,
        "rotation": {"p": 0, "low": -10, "high": 10},
        "zoom": {"p": 0, "low": 0.8, "high": 1.25},
        "pan": {"p": 0, "low": -0.1, "high": 0.1},
    },
    "source": {"resident_gib": None},
}
# The same, of options that only one kind of run has.
ADDED_TO_KIND: dict[str, dict[str, Any]] = {
    "spot": {"joint": None, "model": {"stagger": False}, "task": {"heads": {}, "mirror": {}}},
}


def upgraded(options: Mapping[str, Any]) -> dict[str, Any]:
    common = _filled(options, ADDED)
    return _filled(common, ADDED_TO_KIND.get(common["kind"], {}))


def _filled(options: Mapping[str, Any], added: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(options)
    for key, value in added.items():
        if key not in options:
            merged[key] = value
        elif isinstance(value, Mapping) and isinstance(options[key], Mapping):
            merged[key] = _filled(options[key], value)
    return merged
