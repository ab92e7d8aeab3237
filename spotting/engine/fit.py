"""The training loop."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal

import torch
from torch import Tensor
from tqdm import tqdm

from spotting.devices import Precision
from spotting.engine.average import Average
from spotting.engine.optim import OptimSettings
from spotting.engine.step import GraphedStep, Loss, Step, begin_learning, compiled
from spotting.engine.team import Team, split_evenly
from spotting.errors import SpottingError
from spotting.loading.batches import Batch, Loader
from spotting.models import Network
from spotting.sampling.clips import generator
from spotting.settings import Amount, Positive, Settings, Share

# Compiling takes about two minutes and halves the time of a step. It is repaid after this many
# input pixels, which is a million frames of 398 x 224.
PIXELS_THAT_REPAY_COMPILING = 1e11
STEPS_BETWEEN_LOOKS = 20  # reading the loss makes the CPU wait for the GPU
STEPS_QUEUED = 2  # each holds on to its frames, so the CPU may not run far ahead


class TrainSettings(Settings, frozen=True):
    epochs: Positive
    batch_size: Positive  # over all devices and accumulated parts
    accumulate: Positive
    ema: Share
    checkpoint_minutes: Amount
    precision: Precision
    fused: bool
    compile: bool | Literal["auto"]


class Trainer:
    def __init__(
        self,
        network: Network,
        loss: Loss,
        loader: Loader,
        samples: int,
        team: Team,
        settings: TrainSettings,
        optim: OptimSettings,
    ) -> None:
        """An epoch is `samples`, in whole batches and at least one."""
        self.network, self.loss, self.loader, self.team = network, loss, loader, team
        self.settings, self.optim = settings, optim
        self.steps = max(1, samples // settings.batch_size)
        self.frames = self.steps * settings.batch_size * loader.form.length
        self.optimizer = optim.build(network)
        self.scaler = torch.GradScaler(team.device.type, enabled=loader.form.dtype == torch.float16)
        self._average = Average(network, settings.ema) if settings.ema else None
        self.result = self._average.network if self._average else network  # to score and keep
        self.done = 0  # steps of the present epoch
        self._total = torch.zeros((), device=team.device)  # their losses, on this rank
        self._queued: deque[torch.cuda.Event] = deque()
        self._waited = 0.0

    def train_epoch(
        self, epoch: int, between_steps: Callable[[], None] = lambda: None
    ) -> dict[str, float]:
        """What is left of an epoch, counted from 0. `between_steps` may save the `state`."""
        run_step, steps = self._step, range(self.done, self.steps)
        began, self._waited = time.perf_counter(), 0.0
        begin_learning(self.network)
        parts = chain.from_iterable(map(self._parts, steps))
        batches = self._timed(self.loader.batches(epoch, parts))
        with self._progress(epoch) as progress:
            for step in steps:
                self._seed_dropout(epoch, step)
                for batch in islice(batches, self.settings.accumulate):
                    share = len(batch.samples) / self.settings.batch_size
                    self._total += run_step(batch.inputs, batch.targets, share)
                self._update(self.optim.lr_at(epoch + step / self.steps, self.settings.epochs))
                if self._average:
                    self._average.update(epoch * self.steps + step)
                self.done += 1
                progress.update()
                if self.done % STEPS_BETWEEN_LOOKS == 0:
                    progress.set_postfix(loss=f"{self._summed_loss() / self.done:.4f}")
                between_steps()
        self.team.follow_leader(self.result.buffers())
        loss, seconds = self._summed_loss() / self.steps, time.perf_counter() - began
        self.done, self._total = 0, self._total.zero_()
        on_gpu = self.team.device.type == "cuda"
        return {
            "train_loss": loss,
            "lr": self.optimizer.param_groups[0]["lr"],
            "frames_per_second": self.frames * len(steps) / self.steps / seconds,
            "data_wait": self._waited / seconds,
            "gpu_gib": torch.cuda.max_memory_allocated() / 2**30 if on_gpu else 0,
            "gpu_reserved_gib": torch.cuda.memory_reserved() / 2**30 if on_gpu else 0,
        }

    @torch.no_grad()
    def validation_loss(self, loader: Loader, count: int) -> float:
        """On the same clips every time, so that epochs compare."""
        self.result.eval()
        own, size = self.team.share(range(count)), len(self._parts(0)[-1])
        total = torch.zeros((), device=self.team.device)
        for batch in loader.batches(0, (own[at : at + size] for at in range(0, len(own), size))):
            total += self.loss(self.result(batch.inputs), batch.targets) * len(batch.samples)
        self.team.add_up([total])
        return total.item() / count

    def state(self) -> dict[str, Any]:
        """Every rank must ask. A state from which nothing could be learned is an error."""
        loss = self._summed_loss()
        if not torch.nn.utils.get_total_norm(self.network.parameters()).isfinite():
            raise SpottingError("The weights are no longer finite. Try a lower optim.lr.")
        optimizer, scaler = self.optimizer.state_dict(), self.scaler.state_dict()
        state = {"optimizer": optimizer, "scaler": scaler, "steps": self.done, "loss": loss}
        return state | ({"unaveraged": self.network.state_dict()} if self._average else {})

    def restore(self, weights: dict[str, Tensor], state: dict[str, Any]) -> None:
        self.network.load_state_dict(state.get("unaveraged", weights))
        self.result.load_state_dict(weights)
        self.done = state["steps"]
        self._total.fill_(state["loss"] if self.team.leads else 0)
        self.optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])

    def _parts(self, step: int) -> list[range]:
        """The samples of a step that fall to this rank, in the parts that are accumulated."""
        size = self.settings.batch_size
        own = self.team.share(range(step * size, (step + 1) * size))
        return split_evenly(own, self.settings.accumulate)

    def _update(self, lr: float) -> None:
        self.team.add_up(p.grad for p in self.network.parameters() if p.grad is not None)
        for group in self.optimizer.param_groups:
            group["lr"] = lr
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self._step.clear()
        if self.team.device.type == "cuda":
            self._queued.append(done := torch.cuda.Event(blocking=True))
            done.record()
            if len(self._queued) > STEPS_QUEUED:
                self._queued.popleft().synchronize()

    def _summed_loss(self) -> float:
        self.team.add_up([loss := self._total.clone()])
        if not math.isfinite(value := loss.item()):
            raise SpottingError(f"The loss became {value}. Try a lower optim.lr.")
        return value

    def _seed_dropout(self, epoch: int, step: int) -> None:
        """By the step, so that a run can go on from any."""
        random = generator(self.loader.plan.seed, epoch, step, f"dropout {self.team.rank}")
        seed = (
            torch.cuda.manual_seed
            if self.team.device.type == "cuda"
            else torch.default_generator.manual_seed
        )
        seed(int(random.integers(1 << 62)))

    def _timed(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Waiting counts only if the GPU has run out of work by its end."""
        began = time.perf_counter()
        for batch in batches:
            if not self._queued or self._queued[-1].query():
                self._waited += time.perf_counter() - began
            yield batch
            began = time.perf_counter()

    @cached_property
    def _step(self) -> Step | GraphedStep:
        network, form, device = self.network, self.loader.form, self.team.device
        network.compile_kernels(form.dtype)
        step = Step(
            compiled(network) if self._should_compile() else network, self.loss, self.scaler
        )
        if not (network.can_be_recorded and self.settings.accumulate == 1):
            return step
        count = len(self._parts(0)[0])
        shape = count, form.length, *self.loader.plan.canvas, 3
        targets = self.loader.mixed_targets([self.loader.plan.sample(0, 0)] * count)
        inputs = torch.randn(shape, dtype=form.dtype, device=device)
        return GraphedStep(step, inputs, targets, count / self.settings.batch_size)

    def _should_compile(self) -> bool:
        if self.network.is_fused:
            return False
        if self.settings.compile != "auto":
            return self.settings.compile
        pixels = self.settings.epochs * self.frames * math.prod(self.loader.plan.canvas)
        on_gpu = self.team.device.type == "cuda"
        return on_gpu and pixels / self.team.size > PIXELS_THAT_REPAY_COMPILING

    def _progress(self, epoch: int) -> tqdm:
        name, hidden = (
            f"Epoch {epoch + 1}/{self.settings.epochs}",
            None if self.team.leads else True,
        )
        return tqdm(
            total=self.steps, initial=self.done, desc=name, unit="step", leave=False, disable=hidden
        )
