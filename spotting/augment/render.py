"""The way in to rendering."""

from torch import Tensor

from spotting.augment import kernel, reference
from spotting.augment.layers import InputFormat, Layers
from spotting.video import Size


def render(samples: Layers, canvas: Size, form: InputFormat) -> Tensor:
    """A model's input, [samples, length, *canvas, 3]. Padding is zero, which is the mean colour."""
    shape = (len(samples), form.length, *canvas, 3)
    output = samples[0][0].frames.new_empty(shape, dtype=form.dtype)
    fast = output.is_cuda and kernel.compiled() is not None
    (kernel if fast else reference).render_into(output, samples, form.normalize)
    return output
