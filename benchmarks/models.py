"""Other backbones, shifts and heads, on the standard job's batch with no loader."""

from collections.abc import Callable
from functools import partial

import torch

from benchmarks import ours
from benchmarks.bench import BATCH, BATCH_FRAMES, CLASSES, Bench, seconds
from spotting.cli.jobs import compose_job
from spotting.engine.step import GraphedStep, Step
from spotting.models import build_network
from spotting.sampling.columns import Columns
from spotting.tasks.spot import Spotting


def step_fps(option: str, bench: Bench) -> float:
    """Forward and backward, as a job too short for `torch.compile` runs them."""
    job, columns = compose_job(*ours.BARE, option), Columns(CLASSES)
    network = build_network(job.model, len(columns), BATCH[1]).cuda()
    network.fuse()
    inputs = torch.randn(*BATCH, 3, device="cuda", dtype=torch.bfloat16)
    targets = torch.rand(*BATCH[:2], len(columns) + bool(job.task.displacement), device="cuda")
    step = Step(network, Spotting(columns, job.task).loss, torch.GradScaler(enabled=False))
    if network.is_fused:
        step = GraphedStep(step, inputs, targets, 1)
    step(inputs, targets, 1)
    return BATCH_FRAMES / seconds(lambda: step(inputs, targets, 1), 3)


MODELS = {
    "gru": "model/head=gru",
    "mstcn": "model/head=mstcn",
    "asformer": "model/head=asformer",
    "tsm": "model.shift=tsm",
    "t_deed": "experiment=t_deed",
    "resnet18": "model=resnet18",
}


MEASURES: dict[str, Callable[[Bench], float]] = {
    f"step_{name}_fps": partial(step_fps, option) for name, option in MODELS.items()
}
