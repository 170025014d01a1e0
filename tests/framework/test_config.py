import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import hydra
import pytest
import threadpoolctl

import aeroexp
from aeroexp.config.compose import GROUPS, compose, expand
from aeroexp.config.hydra_adapter import Catalogue, Interval
from aeroexp.resources import Resources
from aeroexp.runner.hardware import Profile, limited
from aeroexp.runner.memory import PeakMemory


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("method=smv", "no method 'smv'"),
        ("method=svm method.feature=hog", "Did you mean 'features'?"),
        ("metod=svm", "Did you mean 'method'?"),
        ("method=svm +method.gamma=1", "method.gamma is not an argument of Svm"),
        ("method=svm method.C=high", "method.C='high' will not do"),
        ("method=svm method.C=-1", "greater than 0"),
        ("method=svm method.C=true", "a number"),
        ("method=svm method.features=sift", "'dense_sift'"),
        ("seed=-1", "seed=-1 will not do"),
        ("seed=1.5", "seed=1.5 will not do"),
        ("seed=0,1", "aeroexp run -m"),
        ("hardware_profile.threads=0", "hardware_profile.threads=0 will not do"),
        ("method=kcf", "kcf is for tracking, but the dataset spacecraft_synthetic is for"),
        ("augmentation=sea_shake", "sea_shake is for tracking"),
        ("dataset=image_folder", "Add dataset.root="),
        ("dataset=image_folder dataset.root=nowhere", "nowhere does not exist"),
        ("dataset=caltech101", "aeroexp data fetch caltech101"),
        ("svm", "key=value"),
        ("+sede=5", "Nothing reads the setting 'sede'. Did you mean 'seed'?"),
        ("+trainer.gradient_clip_val=0.5", "Nothing reads the setting 'trainer.gradient_clip_val'"),
        ("+hydra.sweeper.params.seed=1", "hydra.sweeper.params needs a sweep"),
        ("+augmentation.blur=3", "Nothing reads 'augmentation.blur'"),
        ("hydra/sweeper=optuna", "needs a sweep"),
        ("hydra/launcher=jobib", "Did you mean 'joblib'?"),
    ],
)
def test_a_bad_config_gets_one_line_before_any_work(project, cli, overrides, expected):
    status, output = cli("run", *overrides.split())
    assert status == 1
    assert expected in output
    assert output.count("\n") == 1
    assert not (project / "mlruns").exists()


def test_a_method_that_breaks_the_interface_is_told_how(own, project, cli):
    source = project / "quick.py"
    source.write_text(source.read_text().replace("def predict(self, images)", "def predict(self)"))
    status, output = cli("run", *own)
    assert status == 1
    assert "Quick.predict must be callable as predict(images)" in output
    assert not Path("fits.log").exists()


def test_every_corrupt_image_is_listed_before_training(own, cli):
    Path("images/red/0.png").write_bytes(b"no image")
    Path("images/green/3.png").write_bytes(Path("images/green/3.png").read_bytes()[:200])
    status, output = cli("run", *own)
    assert status == 1
    assert "red/0.png" in output
    assert "green/3.png" in output
    assert not Path("fits.log").exists()


@pytest.mark.parametrize("name", ["图像 数据", "a,b", "set [v2] (final)", "2024"])
def test_odd_paths_need_no_quoting_and_flags_go_anywhere(own, cli, name):
    shutil.move("images", name)
    status, output = cli("run", *own, "-m", f"dataset.root={name}", "--dry-run", "seed=0,1")
    assert status == 0
    assert "0 to reuse, 2 to run" in output


def test_hydras_sweep_grammar(project):
    catalogue = Catalogue()
    parsed = catalogue.parse(["method=glob(densenet_hog*)", "seed=range(2)", "+a=[1,2],[3]"])
    assert len(expand(parsed)) == 8
    assert expand(parsed)[0] == {"method": "densenet_hog", "seed": 0, "+a": [1, 2]}
    assert catalogue.parse(["x=tag(log,interval(0.1,10))"]) == {"x": Interval(0.1, 10, log=True)}


def test_every_shipped_choice_composes(project):
    required = {
        "custom": {"augmentation.function": "mine.fog", "augmentation.strengths": [1]},
        "transforms": {"augmentation.transforms": []},
    }
    catalogue = Catalogue()
    for group in GROUPS[2:]:
        for choice in catalogue.choices(group):
            given = required.get(choice, {})
            assert compose(catalogue, {group: choice, **given}).names[group] == choice


def test_it_runs_inside_another_hydra_app(own, project):
    (project / "conf/config.yaml").write_text("theirs: 1\n")
    with hydra.initialize_config_dir(str(project / "conf"), version_base=None):
        assert "accuracy" in aeroexp.run(own).metrics
        assert hydra.compose("config") == {"theirs": 1}


def test_thread_limits_reach_every_library_and_end_with_the_run():
    import numba
    import torch

    def counts():
        pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
        return [cv2.getNumThreads(), numba.get_num_threads(), torch.get_num_threads(), *pools]

    with limited(Resources(threads=2)):
        before = counts()
        with limited(Profile(threads=1).resolve(uses_torch=True)):
            assert set(counts()) == {1}
        assert counts() == before


def test_budgets_are_reported_as_met_or_missed(own):
    run = aeroexp.run(
        [*own, "hardware_profile=onboard_dsp", "hardware_profile.max_latency_ms=1e-6"]
    )
    budgets = run.record.summary.budgets
    assert budgets["peak_memory_mb"].startswith("met")
    assert budgets["latency_ms_p95"].startswith("missed")


def test_memory_is_measured_for_each_run():
    with PeakMemory() as large:
        block = b"x" * 200 * 2**20
    del block
    with PeakMemory() as small:
        pass
    assert 180 < large.megabytes < 260
    assert small.megabytes < 20


def test_help_imports_nothing_heavy():
    script = "import sys, aeroexp.cli; print({'numpy', 'hydra', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_list_shows_the_users_choices_too(own, cli):
    status, output = cli("list")
    assert status == 0
    assert all(name in output for name in ("quick", "sea_tracking", "onboard_dsp", "joblib"))


def test_a_top_level_key_may_be_a_value_for_others(own):
    run = aeroexp.run([*own, "+w=3.0", "method.weight=${w}"])
    assert run.record.summary.config["method"]["weight"] == 3.0


def test_a_methods_module_may_register_a_resolver(own):
    register = "OmegaConf.register_new_resolver('of_helper', lambda: {}, replace=True)"
    for weight in (2.0, 3.0):
        source = f"from omegaconf import OmegaConf\n{register.format(weight)}\nSCALE = 1.0\n"
        Path("helper.py").write_text(source)
        run = aeroexp.run([*own, "method.weight=${of_helper:}"])
        assert run.record.summary.config["method"]["weight"] == weight
