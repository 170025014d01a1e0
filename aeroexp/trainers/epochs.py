"""What happens between a Lightning fit's epochs: curves, selection, stopping and checkpoints.

Lightning's own resume lacks two things. Random state is not restored, so each epoch is seeded by
its number. A plateau scheduler steps after the checkpoint is saved, so that step is repeated.
"""

import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile, ZipFile

import pytorch_lightning as pl
import torch

from aeroexp import clock
from aeroexp.errors import UserError
from aeroexp.seeding import rng_for, seed_everything
from aeroexp.trainers.measurements import Measurements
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


class EpochSeeds(pl.Callback):
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        names = self._seed, "epoch", trainer.current_epoch
        seed = int(rng_for(*names).integers(2**63)) + trainer.global_rank
        seed_everything(seed % 2**32)
        torch.manual_seed(seed)


class EpochKeeper(pl.callbacks.Checkpoint):
    """Lightning runs a `Checkpoint` after all other hooks of an epoch."""

    def __init__(self, run: Trainer, rules: Rules, measured: Measurements, resumes: bool) -> None:
        self._run, self._rules, self._measured = run, rules, measured
        self._file = run.checkpoints / "last.ckpt" if run.checkpoints and resumes else None
        self._history: list[dict[str, float]] = []
        self._best: dict[str, torch.Tensor] | None = None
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

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        values, weights = self._measured.of_epoch(trainer), self._measured.validated_weights
        if not math.isfinite(values.get("train/loss", 0.0)):
            self._diverged(trainer)
            return
        if weights is None:  # the values of an earlier validation would pass for this epoch's
            values = {k: v for k, v in values.items() if not k.startswith("validation/")}
            values.pop(self._rules.monitor, None)
        self._history.append({name: v for name, v in values.items() if math.isfinite(v)})
        self._run.log(self._history[-1], trainer.current_epoch)
        if self._rules.best_epoch(self._history, self._rules.tolerance) == len(self._history) - 1:
            self._best = weights
        trainer.should_stop |= self._rules.stops(self._history)
        if self._file and not trainer.should_stop and len(self._history) != trainer.max_epochs:
            trainer.save_checkpoint(partial := self._file.with_suffix(".part"), weights_only=False)
            if trainer.is_global_zero:
                partial.replace(self._file)

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        # Unlike a running average, this one exists only at the end, and is the point of the fit.
        averages = pl.callbacks.StochasticWeightAveraging
        if self._best and not any(
            isinstance(each, averages) for each in vars(trainer)["callbacks"]
        ):
            module.load_state_dict(self._best)

    def _diverged(self, trainer: pl.Trainer) -> None:
        problem = f"The training loss was not finite in epoch {trainer.current_epoch}"
        if self._best is None:
            raise UserError(f"{problem}. Lower the learning rate.")
        logging.getLogger(__name__).warning("%s; keeping the best earlier weights.", problem)
        trainer.should_stop = True
