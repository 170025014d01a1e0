"""What is measured in each epoch of a Lightning fit, for the curves and for other callbacks."""

from collections.abc import Callable, Mapping
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers.logger import DummyLogger


class LatestValues(DummyLogger):
    """Keeps what callbacks such as `LearningRateMonitor` send to a logger."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, float] = {}

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.values |= {name: value for name, value in metrics.items() if name != "epoch"}


class Measurements(pl.Callback):
    """It comes first, so it sees the weights that other callbacks put in place for validation."""

    def __init__(self, measure: Callable[[], Mapping[str, float]] | None) -> None:
        self.logger, self._measure = LatestValues(), measure
        self.validated_weights: dict[str, torch.Tensor] | None = None  # in this epoch
        self._own: dict[str, float] = {}
        self._losses: list[torch.Tensor] = []

    def of_epoch(self, trainer: pl.Trainer) -> dict[str, float]:
        """The same in every process, so that all take the same decisions."""
        logged = {name: float(value) for name, value in trainer.callback_metrics.items()}
        return trainer.strategy.broadcast(self.logger.values | logged | self._own)

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._own, self._losses, self.validated_weights = {}, [], None

    def on_train_batch_end(self, trainer: Any, module: Any, outputs: Any, *_: Any) -> None:
        if outputs and "loss" in outputs:
            self._losses.append(outputs["loss"].detach())

    def on_validation_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if not trainer.sanity_checking:
            self.validated_weights = {
                k: t.to("cpu", copy=True) for k, t in module.state_dict().items()
            }
            self._publish(trainer, self._measure() if self._measure else {})

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if self._losses:  # Lightning divides a loss by the number of accumulated batches
            loss = torch.stack(self._losses).float().mean() * trainer.accumulate_grad_batches
            self._publish(trainer, {"train/loss": float(loss)})

    def _publish(self, trainer: pl.Trainer, values: Mapping[str, float]) -> None:
        self._own |= values
        trainer.callback_metrics.update({name: torch.tensor(v) for name, v in values.items()})
        for logger in trainer.loggers:
            logger.log_metrics(dict(values), trainer.global_step)
