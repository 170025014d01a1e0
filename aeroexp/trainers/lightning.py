"""The Lightning backend. Importing this module lets `Trainer.fit` take a `LightningModule`:

    trainer.fit(module, train, validation, epochs=30)

- `train(epoch)` gives that epoch's batches, as many every epoch, and `validation` is None or more
  batches. Batches are a list, or `Batches` to make each one only when it is needed. They must
  depend on the seed and the epoch alone: then a resumed fit ends where an uninterrupted one does.
- The module has `training_step` and `configure_optimizers`, and is initialised by its maker (see
  `seeded`). Its `validation_step` calls `self.log(monitor, ...)`, and the weights of the epoch
  with the best value are kept. Without that value, the last ones are. The option `measure`, a
  function called in eval mode after each epoch, can give the value instead. With a `tolerance`,
  the latest epoch that comes so close to the best value is kept.
- After each epoch `trainer.log` gets `train/loss` and all that the module logged.
- `arguments` go to Lightning's `Trainer`. With `compiled`, which are arguments of `torch.compile`,
  the training step is compiled. With `keep_as`, the run stores a checkpoint of that name.
"""

import logging
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.seeding import preserved, rng_for
from aeroexp.trainers.cpu import OwnCores, keeping_freed_memory
from aeroexp.trainers.distributed import Ranks
from aeroexp.trainers.epochs import EpochKeeper, EpochSeeds, Rules
from aeroexp.trainers.measurements import Measurements
from aeroexp.trainers.progress import Progress
from aeroexp.trainers.trainer import Trainer, backend

PRECISIONS: dict[str, Any] = {"fp32": "32-true", "bf16": "bf16-mixed", "fp16": "16-mixed"}


@dataclass(frozen=True)
class Batches(Sequence[Any]):
    """`make(part)` for each of `parts`, such as arrays of indices, called on demand."""

    make: Callable[[Any], Any]
    parts: Sequence[Any]

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, index: Any) -> Any:
        return self.make(self.parts[index])

    def __iter__(self) -> Iterator[Any]:
        return map(self.make, self.parts)


@contextmanager
def seeded(*names: str | int) -> Iterator[None]:
    """Draw torch's random numbers from `names`, and leave the caller's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng_for(*names).integers(2**63)))
        yield


@backend.register
def fit_module(
    module: pl.LightningModule,
    trainer: Trainer,
    train: Callable[[int], Sequence[Any]],
    validation: Sequence[Any] | None,
    *,
    epochs: int,
    measure: Callable[[], Mapping[str, float]] | None = None,
    monitor: str = "validation/loss",
    mode: Literal["min", "max"] = "min",
    tolerance: float = 0.0,
    patience: int | None = None,
    stop_at_loss: float | None = None,
    arguments: Mapping[str, Any] | None = None,
    compiled: Mapping[str, Any] | None = None,
    keep_as: str | None = None,
) -> None:
    """Train for `epochs`, or until `patience` epochs bring no better `monitor`, or until an
    epoch's mean training loss is down to `stop_at_loss`. The module ends on the CPU, in eval mode.
    """
    allowed, rules = resources.current(), Rules(monitor, mode, tolerance, patience, stop_at_loss)

    def fit(ranks: Ranks, run: Trainer) -> None:
        with quiet(), _interruptible(), preserved(), seeded(run.seed, "fit"), ExitStack() as stack:
            given = {"max_epochs": epochs, **(arguments or {})}
            measured = Measurements(measure)
            keeper = EpochKeeper(run, rules, measured, given.pop("enable_checkpointing", True))
            lightning = lightning_trainer(given, run, ranks, measured, keeper)
            stack.callback(torch.use_deterministic_algorithms, deterministic)
            batches = validation or ([0] if measure else None)
            if batches and not validation:  # `measure` needs Lightning's validation loop to run
                vars(module)["validation_step"] = lambda *_: None
                stack.callback(vars(module).pop, "validation_step")
            if lightning.is_global_zero and lightning.world_size > 1:
                stack.enter_context(ranks.others(lightning.world_size - 1, fit_quietly))
            if compiled is not None:
                vars(module)["training_step"] = _compile(module.training_step, compiled)
                stack.callback(vars(module).pop, "training_step")
            if allowed.device == "cpu" and lightning.world_size == 1:
                stack.enter_context(keeping_freed_memory())
                vars(lightning)["callbacks"].insert(0, stack.enter_context(OwnCores()))
            share = partial(_share_of, lightning.global_rank, lightning.world_size)
            lightning.fit(
                module.train(),
                _Loader(lambda: share(train(lightning.current_epoch)), len(share(train(0)))),
                _Loader(lambda: batches, len(batches)) if batches else None,
                ckpt_path=keeper.checkpoint(),
                weights_only=False,  # it is our own, and holds the module's hyperparameters
            )
            if keep_as and run.files:
                vars(lightning)["callbacks"].clear()  # or an average would replace the chosen epoch
                lightning.save_checkpoint(run.files / keep_as, weights_only=True)

    def fit_quietly(ranks: Ranks) -> None:
        torch.set_num_threads(allowed.threads)
        with resources.using(allowed):
            fit(ranks, silent)

    silent = Trainer(trainer.seed, checkpoints=trainer.checkpoints)
    deterministic = torch.are_deterministic_algorithms_enabled()
    fit(Ranks(), trainer)
    module.eval()


def _compile(step: Callable[..., Any], arguments: Mapping[str, Any]) -> Callable[..., Any]:
    try:
        return torch.compile(step, **arguments)
    except (TypeError, RuntimeError) as error:
        raise UserError(f"torch.compile refuses method.compile: {error}") from error


def lightning_trainer(
    given: Mapping[str, Any], run: Trainer, ranks: Ranks, measured: Measurements, last: pl.Callback
) -> pl.Trainer:
    """Lightning's, with the `given` arguments over our defaults."""
    allowed, given = resources.current(), dict(given)
    callbacks, loggers, plugins = (
        _listed(given.pop(k, None)) for k in ("callbacks", "logger", "plugins")
    )
    shows = (
        [] if given.get("enable_progress_bar") is not None or ranks.local_rank() else [Progress()]
    )
    if str(given.get("strategy")).startswith(("ddp_spawn", "ddp_fork", "ddp_notebook")):
        raise UserError("method.trainer.strategy: aeroexp starts the processes itself. Use ddp.")
    if given.get("num_nodes", 1) != 1:
        raise UserError("method.trainer.num_nodes cannot apply: a run is one task, on one node.")
    usual = {
        "accelerator": allowed.device,
        "devices": 1,
        "precision": PRECISIONS[allowed.precision],
        "default_root_dir": run.files,
        "enable_progress_bar": any(
            isinstance(each, pl.callbacks.ProgressBar) for each in callbacks
        ),
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        # A GPU's fastest kernels add up in any order, so one seed would give many results.
        "deterministic": "warn"
        if allowed.device == "cuda" and not given.get("benchmark")
        else None,
    }
    try:
        lightning = pl.Trainer(
            **usual | given,
            callbacks=[_KeepSigterm(), EpochSeeds(run.seed), measured, *shows, *callbacks, last],
            logger=[*loggers, measured.logger],
            plugins=[*plugins, ranks],
        )
    except (MisconfigurationException, TypeError, ValueError, ModuleNotFoundError) as error:
        raise UserError(f"Lightning refuses method.trainer: {error}") from error
    profiler = vars(lightning)["profiler"]
    if given.get("profiler") and profiler.filename is None:  # its summary would go to a hushed log
        profiler.dirpath, profiler.filename = profiler.dirpath or run.files, "profile"
    return lightning


def _listed(value: Any) -> list[Any]:
    """Lightning takes one or a list, and Hydra's users often write a mapping."""
    items = (
        value.values()
        if isinstance(value, Mapping)
        else value
        if isinstance(value, list)
        else [value]
    )
    return [item for item in items if not isinstance(item, bool | None)]


def _share_of(rank: int, count: int, batches: Sequence[Any]) -> Sequence[Any]:
    """As many for each rank, with the first few repeated if need be."""
    places = range(rank, len(batches) + (-len(batches) % count), count)
    whole = (
        batches
        if isinstance(batches, Batches)
        else Batches(batches.__getitem__, range(len(batches)))
    )
    return replace(whole, parts=[whole.parts[place % len(whole)] for place in places])


class _Loader:
    def __init__(self, batches: Callable[[], Sequence[Any]], count: int) -> None:
        self._batches, self._count = batches, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        yield from self._batches()


@contextmanager
def quiet() -> Iterator[None]:
    """Without Lightning's banners and tips."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PossibleUserWarning)
            warnings.filterwarnings("ignore", ".*(LeafSpec|infer the `batch_size`|val_dataloader)")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Undo Lightning's handling of Ctrl-C: it turns it into an exit, and then ignores the next."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit as error:
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_interrupt)
        raise KeyboardInterrupt from None


class _KeepSigterm(pl.Callback):
    """Lightning would exit at SIGTERM, before a pre-empted job has been requeued."""

    def __init__(self) -> None:
        self._handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._handler)
