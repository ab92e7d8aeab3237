import threading
from unittest import mock

import pytest

from spotting.cli import waking


def woken(device, **driver):
    before = set(threading.enumerate())
    with mock.patch.object(waking.ctypes, "CDLL", **driver) as library:
        library.return_value.cuInit.return_value = library.return_value.cuDeviceGet.return_value = 0
        waking.wake(device)
        for thread in set(threading.enumerate()) - before:
            thread.join()
    return [call.args[1] for call in library.return_value.cuDeviceGet.call_args_list]


@pytest.mark.parametrize(
    ("device", "cards"),
    [("auto", [0]), ("cuda", [0]), ("cuda:3", [3]), ("cpu", []), ("cuda:x", []), ("tpu", [])],
)
def test_only_the_card_that_was_asked_for_is_started(device, cards):
    assert woken(device) == cards


@pytest.mark.filterwarnings("error")
def test_a_machine_without_the_driver_hears_nothing_of_it():
    assert woken("auto", side_effect=OSError) == []
