import threading
import time

import torch

from spotting.augment.layers import InputFormat, Normalize
from spotting.spotter import rehearsing

FORM = InputFormat(4, Normalize((0,) * 3, (1,) * 3), torch.float32)


def test_a_rehearsal_runs_beside_the_caller_ends_first_and_may_fail():
    calls = []

    def score(clips):
        if threading.current_thread() is not threading.main_thread():
            time.sleep(0.05)
            calls.append((len(clips[0]), torch.is_grad_enabled()))
            raise RuntimeError
        calls.append("real")
        return clips + 1

    with rehearsing(score, FORM, torch.device("cpu")) as afterwards:
        assert afterwards(torch.ones(1)) == 2
    assert calls == [(4, False), "real"]
