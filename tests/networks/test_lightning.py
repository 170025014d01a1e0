import os
import signal
import sys

import psutil
import pytest
import pytorch_lightning as pl
import torch
from torch import nn

from aeroexp import clock
from aeroexp.errors import UserError
from aeroexp.resources import Resources
from aeroexp.runner.hardware import cores, limited
from aeroexp.trainers.lightning import Batches, seeded
from aeroexp.trainers.trainer import Trainer


class Regression(pl.LightningModule):
    """It has every kind of state: dropout, running statistics, moments and two schedulers."""

    def __init__(self, scores=None, rate=0.05):
        super().__init__()
        with seeded(0):
            self.net = nn.Sequential(
                nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.3), nn.Linear(8, 1)
            )
        self.scores, self.rate, self.weights = scores, rate, []

    def training_step(self, batch, index):
        noise = 1 / (1 + self.global_step + self.current_epoch)
        return (self.net(batch) - batch.sum(1, keepdim=True) - noise).square().mean()

    def validation_step(self, batch, index):
        self.weights.append(self.net[0].weight.clone())
        loss = self.scores[self.current_epoch] if self.scores else self.training_step(batch, index)
        self.log("validation/loss", loss)

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), self.rate)
        each_step = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.99)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "max", 0.8, patience=0)
        return [optimizer], [
            {"scheduler": each_step, "interval": "step"},
            {"scheduler": plateau, "monitor": "validation/loss"},
        ]


def batches(epoch):
    return list(torch.randn(4, 16, 3, generator=torch.Generator().manual_seed(epoch)))


def fit(module, folder=None, train=batches, epochs=6, **options):
    curves = {}
    trainer = Trainer(1, lambda values, epoch: curves.update({epoch: values}), folder)
    trainer.fit(module, train, batches(99), epochs=epochs, **options)
    return module, curves


def interrupt_in_epoch_3(folder):
    def batch(epoch, index):
        if (epoch, index) == (3, 2):
            raise KeyboardInterrupt
        return batches(epoch)[index]

    with pytest.raises(KeyboardInterrupt):
        fit(Regression(), folder, lambda epoch: Batches(lambda i: batch(epoch, i), range(4)))


def same_weights(a, b):
    return all(map(torch.equal, a.state_dict().values(), b.state_dict().values()))


def test_a_resumed_fit_ends_where_an_uninterrupted_one_does(tmp_path, monkeypatch):
    whole, curves = fit(Regression())
    interrupt_in_epoch_3(tmp_path)
    charged = []
    monkeypatch.setattr(clock, "charge", lambda seconds, machine: charged.append(seconds))
    resumed, resumed_curves = fit(Regression(), tmp_path)
    assert len(resumed.weights) == 3 * 4  # only epochs 3 to 5 ran
    assert same_weights(whole, resumed)
    assert resumed_curves == curves
    assert len(charged) == 1 and charged[0] > 0


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_checkpoint_starts_the_fit_anew(tmp_path, damage):
    interrupt_in_epoch_3(tmp_path)
    content = (tmp_path / "last.ckpt").read_bytes()
    weights = torch.load(tmp_path / "last.ckpt")["state_dict"]["net.0.weight"].numpy().tobytes()
    damaged = content[:-50] if damage == "cut" else content.replace(weights, weights[::-1])
    (tmp_path / "last.ckpt").write_bytes(damaged)
    assert same_weights(fit(Regression(), tmp_path)[0], fit(Regression())[0])


def test_ctrl_c_still_works_after_an_interrupted_fit(tmp_path):
    before = signal.getsignal(signal.SIGINT)
    interrupt_in_epoch_3(tmp_path)
    assert signal.getsignal(signal.SIGINT) is before


def test_the_best_epoch_is_kept_and_patience_ends_the_fit():
    module, curves = fit(Regression(scores=[3.0, 1.0, 2.0, 2.5, 0.1, 0.1]), patience=2)
    assert [values["validation/loss"] for values in curves.values()] == [3.0, 1.0, 2.0, 2.5]
    assert torch.equal(module.net[0].weight, module.weights[4])
    assert not module.training


def test_training_stops_at_the_loss_threshold():
    losses = [values["train/loss"] for values in fit(Regression(), stop_at_loss=1.0)[1].values()]
    assert losses[-1] <= 1.0 < min(losses[:-1])


def test_divergence_is_explained():
    with pytest.raises(UserError, match="learning rate"):
        fit(Regression(rate=1e30))


def test_a_fit_prints_and_leaves_nothing_even_under_slurm(project, capfd, recwarn, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    monkeypatch.setenv("SLURM_JOB_NAME", "sweep")
    state = torch.get_rng_state()
    fit(Regression(), epochs=1)
    assert capfd.readouterr() == ("", "") and not recwarn.list
    assert not list(project.iterdir())
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.skipif(sys.platform != "linux" or cores() < 2, reason="needs Linux and two cores")
def test_a_step_keeps_each_thread_on_its_own_core_and_all_are_released():
    def masks():
        return [os.sched_getaffinity(thread.id) for thread in psutil.Process().threads()]

    class Watching(Regression):
        def training_step(self, batch, index):
            if self.training:
                self.bound = sorted(min(mask) for mask in masks() if len(mask) == 1)
            return super().training_step(batch, index)

    everywhere, module = os.sched_getaffinity(0), Watching()
    with limited(Resources(threads=len(everywhere))):
        fit(module, epochs=1)
    assert module.bound == sorted(everywhere)
    assert all(mask == everywhere for mask in masks())
