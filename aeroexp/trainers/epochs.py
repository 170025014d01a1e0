"""What happens between a Lightning fit's epochs: curves, selection, stopping and checkpoints.

Lightning's own resume restores neither random state nor a plateau scheduler's last step. So each
epoch is seeded by its number, and the state is saved just before one starts, when all has settled.
"""

import logging
import math
import pickle
import time
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pytorch_lightning as pl
import torch

from aeroexp import clock
from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.progress import progress
from aeroexp.seeding import rng_for
from aeroexp.trainers.trainer import Trainer


@dataclass(frozen=True)
class Rules:
    monitor: str
    mode: Literal["min", "max"]
    tolerance: float
    patience: int | None
    stop_at_loss: float | None

    def best_epoch(self, history: list[dict[str, float]], tolerance: float) -> int | None:
        """The latest epoch within `tolerance` of the best monitored value, if any has one."""
        sign = 1 if self.mode == "max" else -1
        scores = {
            i: sign * row[self.monitor] for i, row in enumerate(history) if self.monitor in row
        }
        enough = max(scores.values(), default=0.0) - tolerance
        return max((epoch for epoch, score in scores.items() if score >= enough), default=None)

    def stops(self, history: list[dict[str, float]]) -> bool:
        best = self.best_epoch(history, 0.0)
        if self.patience is not None and best is not None and len(history) > best + self.patience:
            return True
        loss = history[-1].get("train/loss", math.inf)
        return self.stop_at_loss is not None and loss <= self.stop_at_loss


class EpochKeeper(pl.Callback):
    def __init__(
        self, run: Trainer, rules: Rules, measure: Callable[[], Mapping[str, float]] | None
    ) -> None:
        self._run, self._rules, self._measure = run, rules, measure
        self._file = run.checkpoints / "last.pt" if run.checkpoints else None
        self._history: list[dict[str, float]] = []
        self._best: dict[str, torch.Tensor] | None = None
        self._losses: list[torch.Tensor] = []
        self._saved: dict[str, Any] | None = None
        self._start = time.perf_counter()
        self._machine = clock.quiet_machine

    def resume(self, trainer: pl.Trainer) -> None:
        """Take up an interrupted fit's count of epochs. The rest follows in `on_train_start`."""
        self._saved = saved = self._read()
        if saved is None:
            return
        self._history, self._best = saved["history"], saved["best"]
        for epoch, values in enumerate(self._history):
            self._run.log(values, epoch)
        clock.charge(saved["seconds"], saved["machine"])
        self._start -= saved["seconds"]
        self._machine = self._machine if self._machine == saved["machine"] else None
        epochs: Any = trainer.fit_loop.epoch_progress.current
        epochs.processed = epochs.completed = len(self._history)
        steps = trainer.fit_loop.epoch_loop.automatic_optimization.optim_progress.optimizer.step
        steps.total.completed = saved["step"]

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if self._saved:
            for part, state in zip(_stateful(trainer), self._saved["states"], strict=True):
                part.load_state_dict(state)
            self._saved = None
        self._bar = iter(progress(range(trainer.current_epoch, trainer.max_epochs or 0), "epochs"))

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        next(self._bar, None)
        if self._history:
            self._write(trainer)
        generator = rng_for(self._run.seed, "epoch", trainer.current_epoch)
        torch.manual_seed(int(generator.integers(2**63)))
        self._losses = []

    def on_train_batch_end(self, trainer: Any, module: Any, outputs: Any, *_: Any) -> None:
        if outputs and "loss" in outputs:
            self._losses.append(outputs["loss"].detach())

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        values = {name: float(value) for name, value in trainer.callback_metrics.items()}
        if self._losses:
            values["train/loss"] = float(torch.stack(self._losses).float().mean())
        if not math.isfinite(values.get("train/loss", 0.0)):
            self._diverged(trainer)
            return
        if self._measure:
            modes = [(part, part.training) for part in module.modules()]
            module.eval()
            values |= self._measure()
            for part, training in modes:
                part.training = training
        self._history.append({name: v for name, v in values.items() if math.isfinite(v)})
        self._run.log(self._history[-1], trainer.current_epoch)
        if self._rules.best_epoch(self._history, self._rules.tolerance) == trainer.current_epoch:
            self._best = {name: t.to("cpu", copy=True) for name, t in module.state_dict().items()}
        trainer.should_stop |= self._rules.stops(self._history)

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        next(self._bar, None)
        if self._best is not None:
            module.load_state_dict(self._best)

    def _diverged(self, trainer: pl.Trainer) -> None:
        problem = f"The training loss was not finite in epoch {trainer.current_epoch}"
        if self._best is None:
            raise UserError(f"{problem}. Lower the learning rate.")
        logging.getLogger(__name__).warning("%s; keeping the best earlier weights.", problem)
        trainer.should_stop = True

    def _write(self, trainer: pl.Trainer) -> None:
        if self._file is None:
            return
        state = {
            "states": [part.state_dict() for part in _stateful(trainer)],
            "history": self._history,
            "best": self._best,
            "step": trainer.global_step,
            "seconds": time.perf_counter() - self._start,
            "machine": self._machine,
        }
        with replacing(self._file) as partial, partial.open("wb") as file:
            torch.save(state, file)

    def _read(self) -> dict[str, Any] | None:
        """The checkpoint, or None if it is absent or damaged."""
        if self._file is None:
            return None
        try:
            with zipfile.ZipFile(self._file) as archive:
                if archive.testzip():  # torch does not check the sums that it writes
                    return None
            return torch.load(self._file, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, ValueError, zipfile.BadZipFile, pickle.UnpicklingError):
            return None


def _stateful(trainer: pl.Trainer) -> list[Any]:
    schedulers = [config.scheduler for config in trainer.lr_scheduler_configs]
    return [trainer.lightning_module, *trainer.optimizers, *schedulers, trainer.precision_plugin]
