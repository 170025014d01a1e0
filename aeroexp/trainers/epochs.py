"""What happens between a Lightning fit's epochs: curves, selection, stopping and checkpoints.

Lightning's own resume lacks two things. Random state is not restored, so each epoch is seeded by
its number. A plateau scheduler steps after the checkpoint is saved, so that step is repeated.
"""

import logging
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile, ZipFile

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


class EpochKeeper(pl.callbacks.Checkpoint):
    """Lightning runs a `Checkpoint` after all other hooks of an epoch."""

    def __init__(
        self, run: Trainer, rules: Rules, measure: Callable[[], Mapping[str, float]] | None
    ) -> None:
        self._run, self._rules, self._measure = run, rules, measure
        self._file = run.checkpoints / "last.ckpt" if run.checkpoints else None
        self._history: list[dict[str, float]] = []
        self._best: dict[str, torch.Tensor] | None = None
        self._losses: list[torch.Tensor] = []
        self._start, self._machine = time.perf_counter(), clock.quiet_machine

    def checkpoint(self) -> Path | None:
        """An interrupted fit's, unless it is damaged, which torch would not notice."""
        with suppress(OSError, ValueError, BadZipFile), ZipFile(self._file or "") as file:
            return None if file.testzip() else self._file
        return None

    def state_dict(self) -> dict[str, Any]:
        cost = time.perf_counter() - self._start, self._machine
        return {"history": self._history, "best": self._best, "cost": cost}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._history, self._best = state_dict["history"], state_dict["best"]
        seconds, machine = state_dict["cost"]
        clock.charge(seconds, machine)
        self._start -= seconds
        self._machine = self._machine if self._machine == machine else None

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        for epoch, values in enumerate(self._history):
            self._run.log(values, epoch)
        for config in trainer.lr_scheduler_configs if self._history else []:
            due = config.interval == "epoch" and len(self._history) % config.frequency == 0
            if due and config.reduce_on_plateau and config.monitor in self._history[-1]:
                module.lr_scheduler_step(config.scheduler, self._history[-1][config.monitor])
        self._bar = iter(progress(range(trainer.current_epoch, trainer.max_epochs or 0), "epochs"))

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        next(self._bar, None)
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
        if self._file and not trainer.should_stop and len(self._history) != trainer.max_epochs:
            with replacing(self._file) as partial:
                trainer.save_checkpoint(partial, weights_only=False)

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
