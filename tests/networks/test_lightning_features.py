"""What Lightning's documentation tells its users to write."""

from pathlib import Path

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EMAWeightAveraging

import aeroexp
from aeroexp.io.images import write_image
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks.classifier import NetworkClassifier
from aeroexp.tasks.classification.transforms import Transforms
from aeroexp.trainers import progress
from aeroexp.trainers.trainer import Trainer

SOURCE = """
import pytorch_lightning as pl, torch
from torch import nn

def plain(num_classes):
    return nn.Sequential(nn.Flatten(), nn.Linear(192, 8), nn.ReLU(), nn.Linear(8, num_classes))

def pooled():
    return nn.Sequential(nn.AdaptiveAvgPool2d(8), plain(5))

class Lit(pl.LightningModule):
    def __init__(self, num_classes, rate=0.01):
        super().__init__()
        self.save_hyperparameters()
        self.net = plain(num_classes)
    def forward(self, images):
        return self.net(images)
    def training_step(self, batch, index):
        self.log("ranks", float(self.trainer.world_size))
        self.log("batches", float(self.trainer.num_training_batches))
        return nn.functional.cross_entropy(self(batch[0]), batch[1])
    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), self.hparams.rate)
    def configure_callbacks(self):
        return [pl.callbacks.LearningRateMonitor("epoch")]
"""
CALLBACKS = "method.trainer.callbacks=[{{_target_:pytorch_lightning.callbacks.{}}}]"


@pytest.fixture
def run(project):
    Path("nets.py").write_text(SOURCE)
    Path("conf/method").mkdir(parents=True)
    for name in ("plain", "Lit"):
        Path(f"conf/method/{name}.yaml").write_text(
            f"defaults: [network, _self_]\nnetwork: {{_target_: nets.{name}, _partial_: true}}\n"
            "size: 8\nepochs: 3\nbatch_size: 5"
        )
    data = [f"dataset.{part}_per_class=4" for part in ("train", "val", "test")]
    tiny = [*data, "dataset.size=32", "hardware_profile.threads=1", "method=plain"]
    return lambda *overrides: aeroexp.run([*tiny, *overrides])


def curve(result, name):
    curves = result.record.table("curves.parquet")
    return curves.loc[curves["name"] == name, "value"].tolist()


def test_arguments_of_the_trainer_take_effect(run):
    usual = curve(run(), "train/loss")
    sgd = ["method.optimizer=sgd", "method.learning_rate=1", "method.weight_decay=0"]
    clipped = run(*sgd, "method.trainer.gradient_clip_val=1e-9", "method.trainer.max_epochs=4")
    assert len(curve(clipped, "train/loss")) == 4 and np.ptp(curve(clipped, "train/loss")) < 1e-2
    accumulated = curve(run("method.trainer.accumulate_grad_batches=2"), "train/loss")
    assert accumulated != usual and accumulated == pytest.approx(usual, abs=0.1)
    profiled = run("method.trainer.profiler=simple")
    assert b"training_step" in profiled.record.read("training/fit-profile.txt")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("method.trainer.gradient_clip_value=1", "Did you mean 'gradient_clip_val'"),
        ("method.trainer.precision=7", "Lightning refuses method.trainer"),
        ("method.trainer.num_nodes=2", "one node"),
        ("method=Lit method.learning_rate=0.1", "own configure_optimizers"),
        (
            "method.optimizer={_target_:torch.optim.SGD,_partial_:true} method.momentum=0.5",
            "no effect",
        ),
    ],
)
def test_what_cannot_work_is_refused(run, overrides, message):
    with pytest.raises(aeroexp.UserError, match=message):
        run(*overrides.split())


def test_a_bare_module_takes_them_too_and_another_method_does_not(run):
    Path("conf/method/bare.yaml").write_text("_target_: nets.pooled")
    assert len(curve(run("method=bare", "method.trainer.max_epochs=2"), "train/loss")) == 2
    with pytest.raises(aeroexp.UserError, match="is for networks"):
        run("method=svm", "method.trainer.max_epochs=2")


def test_callbacks_from_config_and_from_the_module(run):
    stopping = "EarlyStopping,monitor:validation/accuracy,mode:max,patience:2,min_delta:2"
    assert len(curve(run(CALLBACKS.format(stopping), "method.epochs=9"), "train/loss")) == 3
    assert curve(run("method=Lit"), "lr-Adam") == pytest.approx([0.01] * 3)


def test_an_optimiser_and_a_scheduler_as_partials(run):
    optimiser = "method.optimizer={_target_:torch.optim.RMSprop,_partial_:true,lr:0.02}"
    watch = CALLBACKS.format("LearningRateMonitor,logging_interval:epoch")

    def rates(scheduler):
        partial = (
            f"method.scheduler={{_target_:torch.optim.lr_scheduler.{scheduler},_partial_:true}}"
        )
        return curve(run(optimiser, watch, partial), "lr-RMSprop")

    assert rates("StepLR,step_size:1,gamma:0.5") == pytest.approx([0.02, 0.01, 0.005])
    assert rates("ReduceLROnPlateau,patience:0,threshold:0.9") == pytest.approx([0.02, 0.02, 0.002])
    assert rates("OneCycleLR,max_lr:0.025")[0] == pytest.approx(0.001)


def test_a_built_in_network_with_callbacks_loads_without_them(run, monkeypatch):
    small = ["method=densenet", "method.size=32", "method.epochs=1", "method.bottleneck=2"]
    result = run(*small, CALLBACKS.format("EMAWeightAveraging"))
    monkeypatch.setattr("aeroexp.runner.restore.is_mine", lambda record: False)
    assert aeroexp.load(result.run_id).trainer is None


def test_the_stored_checkpoint_opens_in_lightning(run):
    result = run("method=Lit", CALLBACKS.format("EMAWeightAveraging,decay:0.5"))
    network = aeroexp.load(result.run_id).network_
    opened = type(network).load_from_checkpoint(result.record.path("training/model.ckpt"))
    assert all(map(torch.equal, opened.state_dict().values(), network.state_dict().values()))


def test_two_devices_share_the_batches(run):
    result = run("method=Lit", "method.trainer.devices=2")
    assert (curve(result, "ranks"), curve(result, "batches")) == ([2] * 3, [2] * 3)
    assert curve(run("method=Lit"), "batches") == [4] * 3


def test_training_starts_from_an_earlier_run_that_has_not_seen_the_test(run):
    first = run("method.epochs=20", "method.learning_rate=0.02")
    second = run(f"method.init_from={first.run_id[:12]}", "method.learning_rate=1e-9")
    scores = [each.predictions.filter(like="score/") for each in (first, second)]
    np.testing.assert_allclose(*scores, atol=1e-4)
    with pytest.raises(aeroexp.UserError, match="another network's"):
        run(f"method.init_from={first.run_id}", "method=Lit")


def test_an_earlier_run_that_trained_on_the_test_is_refused(run):
    rng = np.random.default_rng(0)
    for number in range(30):
        image = rng.integers(256, size=(8, 8, 3), dtype=np.uint8)
        write_image(Path(f"images/{number % 2}/{number}.png"), image)
    data = ["dataset=image_folder", "dataset.root=images", "method=plain"]
    start = f"method.init_from={aeroexp.run(data).run_id}"
    assert aeroexp.run([*data, start, "seed=1", "dataset.split_seed=0"]).metrics
    with pytest.raises(aeroexp.UserError, match="of this run's test images"):
        aeroexp.run([*data, start, "seed=1"])


class Interrupt(pl.Callback):
    def on_train_batch_start(self, trainer, module, batch, index):
        if (trainer.current_epoch, index) == (3, 1):
            raise KeyboardInterrupt


class Watch(pl.Callback):
    """The weights that each validation saw."""

    def __init__(self):
        self.seen = []

    def on_validation_batch_start(self, trainer, module, *_):
        self.seen.append(module.network[-1].weight.clone())


def small(num_classes):
    layers = torch.nn.Flatten(), torch.nn.Dropout(0.2), torch.nn.Linear(48, num_classes)
    return torch.nn.Sequential(*layers)


IMAGES = list(np.random.default_rng(0).integers(256, size=(24, 4, 4, 3), dtype=np.uint8))
LABELS = np.arange(24) % 2


def fitted(folder, *callbacks, **settings):
    arguments = {"callbacks": [EMAWeightAveraging(decay=0.7), *callbacks]}
    method = NetworkClassifier(
        network=small, size=4, epochs=6, batch_size=4, trainer=arguments, **settings
    )
    validation = IMAGES[:12], 1 - LABELS[:12]  # so that an early epoch is the best
    return method.fit(IMAGES, LABELS, validation, Trainer(checkpoints=folder))


def test_a_resumed_training_with_an_average_ends_as_an_uninterrupted_one(tmp_path):
    whole = fitted(None, watch := Watch(), learning_rate=0.1)
    with pytest.raises(KeyboardInterrupt):
        fitted(tmp_path, Interrupt(), learning_rate=0.1)
    resumed = fitted(tmp_path, later := Watch(), learning_rate=0.1)
    assert len(later.seen) == 3 and all(map(torch.equal, later.seen, watch.seen[3:]))
    assert torch.equal(whole.network_[-1].weight, resumed.network_[-1].weight)
    kept = [torch.equal(whole.network_[-1].weight, each) for each in watch.seen]
    assert any(kept) and not kept[-1]  # the chosen epoch's average, not the last one


def test_a_log_shows_the_progress_and_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LINE_EVERY", 0)
    fitted(None)
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("epoch 6/6, validation/accuracy") and last.endswith("00:00 left")


def test_transforms_are_drawn_by_the_image_and_the_epoch_alone():
    def brighten(image):
        return torch.tensor(np.moveaxis(np.array(image), 2, 0)) / 255 * torch.rand(1)

    item, transforms = Images.of(IMAGES).items[0], Transforms(transforms=[brighten])
    state = torch.get_rng_state()
    first, again, other = (transforms.train(item, epoch).load() for epoch in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert first.shape == (4, 4, 3) and torch.equal(state, torch.get_rng_state())
    with pytest.raises(aeroexp.UserError, match="Leave Normalize out"):
        Transforms(transforms=[brighten, lambda x: x - 1]).train(item, 0).load()


@pytest.mark.parametrize(
    "step",
    ["torchvision.transforms.v2.RandomRotation,degrees:90", "albumentations.Rotate,p:1"],
)
def test_a_librarys_transforms_from_yaml(run, step):
    pytest.importorskip(step.partition(".")[0])
    own = ["augmentation=transforms", f"augmentation.transforms=[{{_target_:{step}}}]"]
    losses = [curve(run(*words), "train/loss") for words in (own, [*own, "force=true"], [])]
    assert losses[0] == losses[1] != losses[2]


@pytest.mark.parametrize(
    ("config", "mean"),
    [
        ("_target_: timm.create_model\nmodel_name: test_vit", 0.5),
        ("defaults: [timm, _self_]\nnetwork: {model_name: test_resnet, pretrained: false}", 0.5),
        ("_target_: torchvision.models.squeezenet1_1", 0.485),
        (
            "defaults: [torchvision, _self_]\nnetwork: {name: shufflenet_v2_x0_5, weights: null}",
            0.485,
        ),
    ],
)
def test_a_zoo_model_from_yaml_alone(run, config, mean):
    pytest.importorskip("timm" if "timm" in config else "torchvision")
    brief = "\nsize: 32\nepochs: 1" * config.startswith("defaults")
    Path("conf/method/zoo.yaml").write_text(config + brief)
    method = aeroexp.load(run("method=zoo").run_id)
    assert method.normalisation_["mean"][0] == mean
    assert method.predict_proba(IMAGES[:2]).shape == (2, 5)


def test_weights_that_a_library_loads_decide_reuse(run, monkeypatch, tmp_path):
    weights = tmp_path / "hub/checkpoints/net.pth"
    weights.parent.mkdir(parents=True)
    site = tmp_path / "site-packages"
    (site / "zoo-1.0.dist-info").mkdir(parents=True)
    (site / "zoo.py").write_text(
        "import torch\nfrom torch import nn\ndef make(num_classes):\n"
        "    net = nn.Sequential(nn.Flatten(), nn.Linear(192, num_classes))\n"
        f"    net[1].bias.data = torch.load({str(weights)!r})\n    return net\n"
    )
    monkeypatch.syspath_prepend(site)
    cached = []
    for value in (0.0, None, 1.0):
        if value is not None:
            torch.save(torch.full((5,), value), weights)
        cached.append(run("method.network._target_=zoo.make").cached)
    assert cached == [False, True, False]
