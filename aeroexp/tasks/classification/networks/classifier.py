"""Any torch network as a classification method.

The batch contract: `forward(images)` takes float32 RGB in 0..1, (B, 3, size, size), and returns
logits, (B, classes). A LightningModule's own `training_step` gets `(images, targets)`, with
targets as `targets.encode` gives them.
"""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pytorch_lightning as pl
import torch
from pydantic import PositiveInt
from pytorch_lightning.utilities.model_helpers import is_overridden
from torch import nn
from torch.backends import cudnn

from aeroexp import resources
from aeroexp.errors import UserError, suggest
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks import targets, zoo
from aeroexp.tasks.classification.networks.feed import Chunked, Decoded, Tensors
from aeroexp.tasks.classification.networks.initial_weights import load_into
from aeroexp.tasks.classification.networks.pixels import as_floats, pixels_of, sent
from aeroexp.tasks.classification.networks.training import Recipe, Supervised
from aeroexp.tasks.classification.networks.views import views_of, worth_averaging
from aeroexp.tasks.classification.sampling import Sampler, group_weights
from aeroexp.tasks.classification.scoring import TopScore
from aeroexp.trainers.lightning import seeded
from aeroexp.trainers.trainer import Trainer

_CPU_SCORING_BATCH = 16
_CPU = torch.device("cpu")


@dataclass(kw_only=True, eq=False)
class TorchClassifier(Recipe, TopScore):
    """The training and scoring that all networks share. A subclass says what to `_build`."""

    size: PositiveInt = 176
    balance_groups: bool = True
    average_views: bool = True
    init_from: Path | None = None
    draws_epochs = True

    def __post_init__(self) -> None:
        known = inspect.signature(pl.Trainer).parameters
        for key in (self.trainer or {}).keys() - known.keys():
            raise UserError(
                f"method.trainer.{key} is not an argument of Trainer. {suggest(key, known)}"
            )

    def __getstate__(self) -> dict[str, Any]:
        """Without the objects that only training needs, whose loading would run their code."""
        state = vars(self) | {
            "trainer": None,
            "scheduler": None,
            "init_from": None,
            "compile": None,
        }
        for name, value in state.items():  # weights that were pickled on a GPU need one to load
            if isinstance(value, nn.Module) and not all(p.is_cpu for p in value.parameters()):
                state[name] = copy.deepcopy(value).cpu()
        return state | ({"optimizer": "adamw"} if callable(self.optimizer) else {})

    def _build(self, classes: int) -> nn.Module:
        raise NotImplementedError

    def _learner(self) -> pl.LightningModule:
        return Supervised(self.network_, self)

    def _with_extras(self, pixels: torch.Tensor) -> Tensors:
        """`uint8` images, and what else the network's `forward` takes for each."""
        return (pixels,)

    def _inputs(self, pixels: torch.Tensor, *others: torch.Tensor) -> Tensors:
        """The same, with the images as `forward` takes them."""
        return as_floats(pixels), *others

    def fit(
        self,
        images: Iterable[np.ndarray],
        labels: Any,
        validation: tuple[Iterable[np.ndarray], Any] | None = None,
        trainer: Trainer | None = None,
        groups: Any = None,
        validation_groups: Any = None,
    ) -> Self:
        images, trainer = Images.of(images), trainer or Trainer()
        self.classes_, self.multi_label_ = targets.classes_of(labels), np.ndim(labels) == 2
        with seeded(trainer.seed, "weights"):
            self.network_ = self._build(len(self.classes_))
        if self.init_from:
            load_into(self.network_, self.init_from)
        learner, truth = self._learner(), targets.encode(labels, self.classes_)
        self.refuse_unused(own_optimizer=learner is self.network_)
        sampler = Sampler(images, groups if self.balance_groups else None, trainer.seed)

        held = None
        if validation is not None and len(validation[1]):
            weights = group_weights(validation_groups, len(validation[1]))
            held = Images.of(validation[0]), targets.encode(validation[1], self.classes_), weights
        decoded = Decoded(images, self.size)

        def make(draws: np.ndarray) -> Tensors:
            rows, device = draws[:, 0], learner.device
            if images.redraw:
                pixels = decoded.drawn(rows, sampler.images(draws), device)
            else:
                pixels = decoded.take(rows, device)
            return *self._with_extras(pixels), sent(truth[rows], device)

        def log(values: Mapping[str, float], epoch: int) -> None:
            if "validation/accuracy" in values:
                self.accuracies_.append(values["validation/accuracy"])
            trainer.log(values, epoch)

        self.views_ = 1
        self.accuracies_: list[float] = []
        replace(trainer, log=log).fit(
            learner,
            lambda epoch: Chunked(make, self._split(sampler.epoch(epoch)), self._inputs, self.size),
            epochs=self.epochs,
            patience=self.patience,
            stop_at_loss=self.stop_at_loss,
            arguments=self.trainer,
            compiled=self.compile,
            keep_as="model.ckpt" if learner is self.network_ else None,
            **(self._selection(learner, *held) if held else {}),
        )
        if trainer.files:
            trainer.files.mkdir(parents=True, exist_ok=True)
            torch.save(self.network_.state_dict(), trainer.files / "weights.pt")
        if held and self.average_views and images.redraw:
            self._choose_views(*held)
        return self

    def predict_proba(self, images: Iterable[np.ndarray]) -> np.ndarray:
        return targets.probabilities(self._logits(Images.of(images)), self.multi_label_)

    def scalars(self) -> dict[str, float]:
        """How the validation accuracy moved, for claims about convergence."""
        summary = curve_summary(np.array(self.accuracies_)) if self.accuracies_ else {}
        return {**summary, "views": self.views_}

    def _choose_views(self, images: Images, truth: torch.Tensor, weights: np.ndarray) -> None:
        one = targets.losses_of(self._logits(images), truth).numpy()
        self.views_ = 4
        four = targets.losses_of(self._logits(images), truth).numpy()
        self.views_ = 4 if worth_averaging(one, four, weights) else 1

    def _selection(
        self, learner: pl.LightningModule, images: Images, truth: torch.Tensor, weights: np.ndarray
    ) -> dict[str, Any]:
        """The trainer's options for choosing among epochs on the validation images."""
        decoded, everything = Decoded(images, self.size), np.arange(len(images))

        def make(rows: np.ndarray) -> Tensors:
            device = learner.device
            return *self._with_extras(decoded.take(rows, device)), sent(truth[rows], device)

        def measure() -> dict[str, float]:
            step = self._scoring_batch(learner.device)
            parts = np.split(everything, range(step, len(images), step))
            # A GPU validates in the training's precision. On a CPU that would gain little.
            mixed = learner.trainer.precision_plugin.forward_context
            logits = []
            for *inputs, _ in Chunked(make, parts, self._inputs, self.size):
                with torch.no_grad(), nullcontext() if learner.device == _CPU else mixed():
                    logits.append(self.network_(*inputs))
            scores = targets.scores_of(torch.cat(logits).cpu(), truth, weights)
            return {f"validation/{name}": value for name, value in scores.items()}

        options: dict[str, Any] = {"measure": measure}
        if is_overridden("validation_step", learner):
            options["validation"] = Chunked(make, self._split(everything), self._inputs, self.size)
        if not self.multi_label_:
            # An earlier epoch must win by a standard error, or a small set would pick a lucky one.
            error = 0.5 / np.sqrt(weights.sum())
            options |= {"monitor": "validation/accuracy", "mode": "max", "tolerance": error}
        return options

    def _split(self, rows: np.ndarray) -> list[np.ndarray]:
        """Evenly sized batches, so that none is left with a single image."""
        return np.array_split(rows, max(min(-(-len(rows) // self.batch_size), len(rows) // 2), 1))

    def _scoring_batch(self, device: torch.device) -> int:
        """Without gradients, four batches take less memory than one does in training."""
        return _CPU_SCORING_BATCH if device == _CPU else 4 * self.batch_size

    def _logits(self, images: Images) -> torch.Tensor:
        return self._apply(self.network_, images, len(self.classes_))

    def _apply(
        self, layers: Callable[..., torch.Tensor], images: Images, width: int
    ) -> torch.Tensor:
        """(N, width), the mean over views. In fp32, so a saved model answers alike anywhere."""
        device = torch.device(resources.current().device)
        if next(self.network_.parameters()).device.type != device.type:
            self.network_.to(device)
        outputs = torch.empty(len(images), width, device=device)
        step = self._scoring_batch(device) // self.views_
        for start in range(0, len(images), step):
            views = views_of(images[start : start + step], self.views_)
            pixels = pixels_of(Images(item for view in views for item in view.items), self.size)
            inputs = self._inputs(*(sent(part, device) for part in self._with_extras(pixels)))
            with torch.no_grad(), cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
                each = layers(*inputs)
            outputs[start : start + step] = each.unflatten(0, (self.views_, -1)).mean(0)
        return outputs.cpu()


@dataclass(kw_only=True, eq=False)
class NetworkClassifier(TorchClassifier):
    """`network` is a module, or a function or class that makes one from `num_classes`."""

    network: Any
    normalize: Literal["auto"] | dict[Literal["mean", "std"], list[float]] | None = "auto"
    normalisation_: Any = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.normalize, dict) and {
            len(self.normalize.get(k, [])) for k in ("mean", "std")
        } - {1, 3}:
            raise UserError("method.normalize needs a mean and a std, each a list of 3 numbers.")
        if not callable(self.network):
            raise UserError(
                f"`network` is a {type(self.network).__name__}. Give a torch module, or one with "
                "`_partial_: true` that takes `num_classes`."
            )

    @classmethod
    def around(cls, network: nn.Module) -> Self:
        """For a module that is given as the method. A library's is fine-tuned at its size."""
        if not zoo.library_of(network):
            return cls(network=network)
        return cls(network=network, size=zoo.side_of(network), epochs=10, learning_rate=3e-4)

    def _build(self, classes: int) -> nn.Module:
        network = (
            copy.deepcopy(self.network) if isinstance(self.network, nn.Module) else self.network
        )
        if zoo.library_of(network):
            network = zoo.with_classes(network, classes)
        elif not isinstance(network, nn.Module):
            try:
                network = self.network(num_classes=classes)
            except TypeError as error:
                raise UserError(f"Cannot call network(num_classes={classes}): {error}") from error
        check_contract(network, self.size, classes)
        expected = zoo.normalisation_of(self.network, network)
        self.normalisation_ = expected if self.normalize == "auto" else self.normalize
        return network

    def _inputs(self, pixels: torch.Tensor, *others: torch.Tensor) -> Tensors:
        images = as_floats(pixels).contiguous()
        return zoo.normalised(
            images, self.normalisation_
        ) if self.normalisation_ else images, *others

    def _learner(self) -> pl.LightningModule:
        if isinstance(self.network_, pl.LightningModule):
            return self.network_
        return super()._learner()


def check_contract(network: Any, size: int, classes: int) -> None:
    """Say how `network` breaks the batch contract, before any training."""
    name = type(network).__name__
    if not isinstance(network, nn.Module):
        raise UserError(f"`network` made a {name}, which is not a torch module.")
    if isinstance(network, pl.LightningModule):
        for hook in ("training_step", "configure_optimizers"):
            if not is_overridden(hook, network):
                raise UserError(f"{name} has no `{hook}`. Add it, or make it a plain nn.Module.")
    contract = (
        f"{name}.forward must take float images of shape (2, 3, {size}, {size}) and return "
        f"logits of shape (2, {classes}), for {classes} classes"
    )
    try:
        with torch.no_grad():
            logits = network.cpu().eval()(torch.rand(2, 3, size, size))
    except Exception as error:
        raise UserError(f"{contract}; `method.size` sets the side. It raised: {error}") from error
    found = tuple(logits.shape) if isinstance(logits, torch.Tensor) else type(logits).__name__
    if found != (2, classes):
        raise UserError(f"{contract}. It returned {found}.")
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise UserError(f"{name} has no parameters to train.")


def curve_summary(accuracy: np.ndarray) -> dict[str, float]:
    """The mean accuracy in the first quarter of the epochs, and its range in the last quarter."""
    quarter = max(len(accuracy) // 4, 2)
    return {
        "early_accuracy": float(accuracy[:quarter].mean()),
        "accuracy_swing": float(np.ptp(accuracy[-quarter:])),
    }
