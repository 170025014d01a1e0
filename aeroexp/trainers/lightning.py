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
"""

import logging
import signal
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from aeroexp import resources
from aeroexp.seeding import rng_for
from aeroexp.trainers.epochs import EpochKeeper, Rules
from aeroexp.trainers.trainer import Trainer, backend

_PRECISIONS: dict[str, Any] = {"fp32": "32-true", "bf16": "bf16-mixed", "fp16": "16-mixed"}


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
) -> None:
    """Train for `epochs`, or until `patience` epochs bring no better `monitor`, or until an
    epoch's mean training loss is down to `stop_at_loss`. The module ends on the CPU, in eval mode.
    """
    allowed = resources.current()
    keeper = EpochKeeper(trainer, Rules(monitor, mode, tolerance, patience, stop_at_loss), measure)
    with quiet(), _interruptible(), seeded(trainer.seed, "fit"):
        lightning = pl.Trainer(
            accelerator=allowed.device,
            devices=1,
            precision=_PRECISIONS[allowed.precision],
            plugins=[LightningEnvironment()],  # one process, even inside a SLURM job
            max_epochs=epochs,
            callbacks=[keeper],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        )
        lightning.fit(
            module.train(),
            _Loader(lambda: train(lightning.current_epoch), len(train(0))),
            _Loader(lambda: validation, len(validation)) if validation else None,
            ckpt_path=keeper.checkpoint(),
            weights_only=False,  # it is our own, and holds the module's hyperparameters
        )
    module.eval()


def prefetched(batches: Sequence[Any], ahead: int = 3) -> Iterator[Any]:
    """The batches in order, made on other threads while the earlier ones are in use."""
    pool = ThreadPoolExecutor(ahead)
    pending: deque[Future[Any]] = deque()
    try:
        for index in range(len(batches)):
            pending.append(pool.submit(batches.__getitem__, index))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class _Loader:
    def __init__(self, batches: Callable[[], Sequence[Any]], count: int) -> None:
        self._batches, self._count = batches, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        # On a CPU the training step has every core, and another thread would only stall it.
        on_gpu = resources.current().device == "cuda"
        yield from prefetched(self._batches()) if on_gpu else self._batches()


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
    """Undo Lightning's handling of signals: it turns both into exits, and then ignores Ctrl-C."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SIGTERMException:
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as error:
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_interrupt)
        raise KeyboardInterrupt from None
