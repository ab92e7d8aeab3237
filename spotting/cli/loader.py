"""`spotting.loader`"""

from collections.abc import Mapping, Sequence
from typing import Any

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from spotting.augment.layers import Normalize
from spotting.cli.jobs import compose_job
from spotting.errors import SpottingError
from spotting.loading.epochs import Epochs
from spotting.sampling.picking import Future
from spotting.settings import convert
from spotting.training.loaders import Samples, Showing, open_epochs


def loader(
    *options: str,
    split: str = "train",
    mean: Sequence[float] = (0, 0, 0),
    std: Sequence[float] = (1, 1, 1),
    bgr: bool = False,
    future: Mapping[str, Mapping[str, Any]] | None = None,
) -> Epochs[Samples]:
    """The batches of the run that `spotting train` would start with these options.

    Frames are RGB from 0 to 1, less `mean` and over `std`. `future` names further clips of each
    sample, such as `{"next": {"offset": 0}}`.
    """
    normalize = convert({"mean": list(mean), "std": list(std)}, Normalize, "loader")
    showing = Showing(normalize, bgr, convert(future or {}, dict[str, Future], "future"))
    try:
        job = compose_job(*options)
    except (HydraException, OmegaConfBaseException) as error:
        raise SpottingError(str(error).partition("\nTo append")[0]) from None
    if job.resume:
        raise SpottingError("A loader takes the options of a run, not `resume`: set its `epoch`")
    return open_epochs(job.course(), split, showing)
