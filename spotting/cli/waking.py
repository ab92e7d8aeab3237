"""Starting the GPU while torch is still being imported, which saves half a second."""

import ctypes
import threading
from contextlib import suppress


def wake(device: str) -> None:
    """Whatever goes wrong here is left for torch to find, and to name."""
    kind, _, card = device.partition(":")
    if kind in ("auto", "cuda") and (card or "0").isdecimal():
        threading.Thread(target=_open_context, args=[int(card or 0)]).start()


def _open_context(card: int) -> None:
    with suppress(OSError):
        driver, handle, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_void_p()
        if driver.cuInit(0) == 0 and driver.cuDeviceGet(ctypes.byref(handle), card) == 0:
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), handle)
