"""Ways in which an old number could pass for a new one."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

import aeroexp
from aeroexp.commands.compare import compare
from aeroexp.io.images import write_image
from aeroexp.tasks.classification.methods import features

PIXELS = ["method=svm", "method.features=pixels"]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(dedent(text))


def scores(run):
    return run.predictions["score/red"].tolist()


@pytest.mark.parametrize("key", ["item.key", "f'{item.key}/{condition}'", "'constant'", "None"])
def test_an_augmentations_own_key_is_never_trusted(own, key):
    source = """
        from aeroexp.tasks.classification.images import Item
        class Swap:
            conditions = ["clean", "swapped"]
            def train(self, item, epoch): return item
            def test(self, item, condition):
                if condition == "clean": return item
                return Item(item.id, KEY, lambda: item.load()[..., ORDER])
    """.replace("KEY", key)
    write("conf/augmentation/swap.yaml", "_target_: swap.Swap")
    for order, differs in (("[0, 1, 2]", False), ("[1, 0, 2]", True)):
        write("swap.py", source.replace("ORDER", order))
        metrics = aeroexp.run([*own, *PIXELS, "augmentation=swap"]).metrics
        assert (metrics["accuracy/clean"] - metrics["accuracy/swapped"] > 0.3) == differs


def test_a_fit_is_not_reused_when_the_users_augmentation_may_train_on_its_conditions(own):
    write("conf/augmentation/dim.yaml", "_target_: dim.Dim\nconditions: [clean]")
    write("dim.py", """
        class Dim:
            def __init__(self, conditions): self.conditions = conditions
            def train(self, item, epoch): return item
            def test(self, item, condition): return item
    """)  # fmt: skip
    aeroexp.sweep([*own, "augmentation=dim", "augmentation.conditions=[clean],[clean,dusk]"])
    assert len(Path("fits.log").read_text().split()) == 2


def test_a_generated_dataset_is_cached_by_its_pixels(project):
    write("conf/dataset/g.yaml", "_target_: tinted.Tinted\ncontrast: 100\nsize: 32")
    write("tinted.py", """
        import numpy as np
        from aeroexp.tasks.classification.datasets.generated import GeneratedDataset
        class Tinted(GeneratedDataset):
            kinds = ("a", "b")
            def __init__(self, contrast, **rest):
                super().__init__(**rest)
                self._contrast = contrast
            def draw(self, kind, rng):
                image = rng.integers(0, 100, (32, 32, 3), np.uint8)
                image[..., self.kinds.index(kind)] += self._contrast
                return image
    """)  # fmt: skip
    plain, blank = aeroexp.sweep(["dataset=g", "dataset.contrast=100,0", *PIXELS])
    assert plain.metrics["accuracy"] == 1 and blank.metrics["accuracy"] < 0.7


READS = {
    "at import": "import numpy as np\nSCALE = np.load('w' + '.npy')[0]",
    "beside the module": "import numpy as np, os\n"
    "SCALE = np.load(os.path.join(os.path.dirname(__file__), 'w.npy'))[0]",
    "from the home": "import numpy as np, os\nSCALE = np.load(os.path.expanduser('~/w.npy'))[0]",
    "by compiled code": "import cv2\nSCALE = float(cv2.imread('w.png').mean())",
    "by a pattern": "import cv2\nNAME = 'w'\nSCALE = float(cv2.imread(f'{NAME}.png').mean())",
    "from the environment": "import os\nSCALE = float(os.environ['RED_SCALE'])",
}


@pytest.mark.parametrize("how", READS)
def test_a_run_is_reused_only_while_what_it_read_is_unchanged(own, spawn, monkeypatch, how):
    def set_weight(value):
        np.save("w.npy", [float(value)])
        write_image(Path("w.png"), np.full((2, 2, 3), value, np.uint8))
        monkeypatch.setenv("RED_SCALE", str(value))

    def run():
        if "environment" in how:  # it is read once in a process
            spawn("run", *own).wait()
        return aeroexp.run(own)

    monkeypatch.setenv("HOME", str(Path.cwd()))
    write("helper.py", READS[how])
    set_weight(1)
    first = run()
    assert aeroexp.run(own).run_id == first.run_id
    set_weight(9)
    assert scores(second := run()) != scores(first)
    assert len(compare([first.run_id, second.run_id]).tables["table1"].rows) == 2
    set_weight(1)
    assert aeroexp.run(own).run_id == first.run_id


def test_weights_read_during_a_fit_count_and_are_named(own, cli):
    source = Path("quick.py").read_text()
    write("quick.py", source.replace("self.means +=", "self.means += np.load('w' + '.npy') +"))
    np.save("w.npy", 0.0)
    first = aeroexp.run(own)
    assert list(filter(first.record.summary.inputs.get, first.record.summary.inputs)) == ["./w.npy"]
    np.save("w.npy", 50.0)
    assert "files: ./w.npy" in cli("run", "--dry-run", *own)[1]
    assert scores(aeroexp.run(own)) != scores(first)


def test_a_setting_that_starts_with_a_tilde_counts_by_its_content(own, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    for content in (b"1", b"2"):
        Path("w.bin").write_bytes(content)
        assert not aeroexp.run([*own, "method.fault=~/w.bin"]).cached


def test_a_model_that_no_longer_answers_as_it_did_is_refused(own, cli, monkeypatch):
    run = aeroexp.run([*own, "method=svm", "method.features=hog"])
    assert list(aeroexp.load(run.run_id).classes_) == ["green", "red"]
    hog = features.hog
    monkeypatch.setattr(features, "hog", lambda *arguments: hog(*arguments) ** 0.9)
    with pytest.raises(aeroexp.UserError, match="no longer gives the answers"):
        aeroexp.load(run.run_id)
    assert "no longer gives the answers" in cli("predict", run.run_id, "images")[1]


def test_a_method_that_answers_at_random_still_loads_in_another_process(own):
    source = Path("quick.py").read_text()
    noisy = "return np.random.rand() + np.random.default_rng().random() - np.linalg"
    write("quick.py", source.replace("return -np.linalg", noisy))
    script = f"import aeroexp; aeroexp.load({aeroexp.run(own).run_id!r})"
    subprocess.run([sys.executable, "-c", script], check=True)
