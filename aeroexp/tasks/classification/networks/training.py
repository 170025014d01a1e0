"""How a network that has no training code of its own is trained."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import pytorch_lightning as pl
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn
from torch.optim import lr_scheduler

from aeroexp.errors import UserError
from aeroexp.tasks.classification.networks.targets import losses_of
from aeroexp.trainers.trainer import with_named_options

_WARM_UP = 0.15  # of all steps


@dataclass(kw_only=True, eq=False)
class Recipe:
    epochs: PositiveInt = 30
    batch_size: Annotated[int, Field(ge=2)] = 16  # batch normalisation needs two
    optimizer: Literal["adamw", "sgd"] | Callable[..., Any] = "adamw"
    learning_rate: PositiveFloat = 0.003
    schedule: Literal["one_cycle", "constant"] = "one_cycle"
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    weight_decay: NonNegativeFloat = 0.05
    patience: PositiveInt | None = None
    stop_at_loss: PositiveFloat | None = None
    scheduler: Callable[..., Any] | None = None
    scheduler_interval: Literal["auto", "epoch", "step"] = "auto"
    trainer: dict[str, Any] | None = None
    compile: dict[str, Any] | None = None

    def refuse_unused(self, *, own_optimizer: bool) -> None:
        """A setting that has been changed must have an effect."""
        unused, instead = [], "the LightningModule has its own configure_optimizers"
        if own_optimizer:
            unused = [
                "optimizer",
                "learning_rate",
                "momentum",
                "weight_decay",
                "schedule",
                "scheduler",
            ]
        elif callable(self.optimizer):
            unused = [
                "momentum",
                "weight_decay",
                *["learning_rate"] * ("lr" in _given(self.optimizer)),
            ]
            instead = "method.optimizer has its own arguments"
        for name in unused:
            if getattr(self, name) != getattr(type(self), name):
                raise UserError(f"method.{name} would have no effect, since {instead}.")
        if self.scheduler and self.schedule != type(self).schedule:
            raise UserError("method.schedule would have no effect beside method.scheduler.")


class Supervised(pl.LightningModule):
    """Trains `network(*inputs) -> logits` on batches `(*inputs, targets)`."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.recipe = network, recipe

    def training_step(self, batch: tuple[torch.Tensor, ...], index: int) -> torch.Tensor:
        return losses_of(self.network(*batch[:-1]), batch[-1]).mean()

    def configure_optimizers(self) -> Any:
        recipe = self.recipe
        trained = [p for p in self.parameters() if p.requires_grad]
        groups = [
            {"params": [p for p in trained if p.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
        ]
        optimizer: torch.optim.Optimizer
        fused = not self.trainer.gradient_clip_val  # Lightning cannot clip for a fused one
        if callable(recipe.optimizer):
            optimizer = recipe.optimizer(
                trained, **{"lr": recipe.learning_rate} | _given(recipe.optimizer)
            )
        elif recipe.optimizer == "sgd":
            optimizer = torch.optim.SGD(groups, recipe.learning_rate, recipe.momentum, fused=fused)
        else:
            betas = recipe.momentum, 0.99
            optimizer = torch.optim.AdamW(groups, recipe.learning_rate, betas, fused=fused)
        if recipe.scheduler:
            return {
                "optimizer": optimizer,
                "lr_scheduler": self._own_scheduler(recipe.scheduler, optimizer),
            }
        if recipe.schedule == "constant":
            return optimizer
        factor = partial(one_cycle, steps=int(self.trainer.estimated_stepping_batches))
        scheduler = lr_scheduler.LambdaLR(optimizer, lambda step: factor(step))
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def _own_scheduler(self, make: Callable[..., Any], optimizer: Any) -> dict[str, Any]:
        steps = {"total_steps": int(self.trainer.estimated_stepping_batches)}
        counted = _given(make).keys() & {"total_steps", "epochs"}
        scheduler = with_named_options(make, {} if counted else steps)(optimizer)
        by_step = isinstance(scheduler, lr_scheduler.OneCycleLR | lr_scheduler.CyclicLR)
        interval = self.recipe.scheduler_interval.replace("auto", "step" if by_step else "epoch")
        rising = getattr(scheduler, "mode", None) == "max"
        monitor = "validation/accuracy" if rising else "validation/loss"
        return {"scheduler": scheduler, "interval": interval, "monitor": monitor}


def _given(function: Callable[..., Any]) -> dict[str, Any]:
    return function.keywords if isinstance(function, partial) else {}


def one_cycle(step: int, steps: int) -> float:
    """The share of the learning rate: straight up to 1, then straight down to 0."""
    done = (step + 0.5) / steps
    return max(min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)), 0.0)
