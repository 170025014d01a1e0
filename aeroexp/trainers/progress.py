"""How far a training has come, and how long it will take."""

import sys
import time
from typing import Any

import pytorch_lightning as pl
from tqdm import tqdm

_LINE_EVERY = 20  # seconds, in a log


class Progress(pl.Callback):
    """A bar on a terminal, and elsewhere a line now and then."""

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._batches = int(trainer.num_training_batches)
        self._total = self._batches * max(trainer.max_epochs or 0, 0)
        self._first = self._done = self._batches * trainer.current_epoch
        self._start = self._last_line = time.monotonic()
        options: Any = {"delay": 1.0, "leave": False, "disable": None, "unit": " batches"}
        self._bar = tqdm(initial=self._first, total=self._total, **options)

    def on_train_batch_end(self, trainer: pl.Trainer, *_: Any) -> None:
        self._done += 1
        self._bar.set_description(f"epoch {trainer.current_epoch + 1}/{trainer.max_epochs}", False)
        self._bar.update()

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        shown = ("train/loss", "validation/accuracy")
        values = [f"{k} {v:.3f}" for k, v in trainer.callback_metrics.items() if k in shown]
        self._bar.set_postfix_str(", ".join(values), refresh=False)
        if self._bar.disable and (now := time.monotonic()) - self._last_line >= _LINE_EVERY:
            left = (now - self._start) * (self._total - self._done) / (self._done - self._first)
            words = [f"epoch {trainer.current_epoch + 1}/{trainer.max_epochs}", *values]
            print(*words, f"{tqdm.format_interval(max(left, 0))} left", sep=", ", file=sys.stderr)
            self._last_line = now

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._bar.close()
