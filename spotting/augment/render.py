"""The way in to rendering."""

import torch
from torch import Tensor

from spotting.augment import kernel, reference
from spotting.augment.layers import InputFormat, Layers
from spotting.video import Size


def render(samples: Layers, canvas: Size, form: InputFormat) -> Tensor:
    """A model's input, [samples, length, *canvas, 3]. Padding is zero, which is the mean colour.

    Features [length, width] have no look, and are only stacked.
    """
    if samples[0][0].frames.ndim == 2:
        return torch.stack([layer.frames for (layer,) in samples])
    shape = (len(samples), form.length, *canvas, 3)
    output = samples[0][0].frames.new_empty(shape, dtype=form.dtype)
    fast = output.is_cuda and kernel.compiled() is not None
    (kernel if fast else reference).render_into(output, samples, form.normalize)
    return output
