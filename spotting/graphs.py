"""CUDA graphs. Launching a small model's kernels from Python takes longer than running them."""

from collections.abc import Callable

import torch
from torch import Tensor

from spotting.devices import shared_stream


def record(
    work: Callable[[], Tensor], device: torch.device, undo: Callable[[], None] = lambda: None
) -> Callable[[], Tensor]:
    """A function that does `work` again, on the same tensors and into the same result.

    It is rehearsed once, to build kernels and plans, and `undo` takes back what that changed.
    No decoder may be running meanwhile: their waiting for the whole device spoils a recording.
    """
    stream = shared_stream(device)
    stream.wait_stream(torch.cuda.current_stream(device))
    with torch.cuda.stream(stream):
        work()
    torch.cuda.current_stream(device).wait_stream(stream)
    undo()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        result = work()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay


def replaying(model: Callable[[Tensor], Tensor], example: Tensor) -> Callable[[Tensor], Tensor]:
    """`model`, replayed for inputs that are shaped like `example`, whose memory it takes over."""
    replay = record(lambda: model(example), example.device)

    def run(inputs: Tensor) -> Tensor:
        if inputs.shape != example.shape:
            return model(inputs)
        example.copy_(inputs)
        return replay().clone()

    return run
