"""What Hydra's documentation, and its plugins', tell their users to write."""

import json
import re
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import optuna
import pytest
import yaml

import aeroexp
from aeroexp.commands.session import Session
from aeroexp.runner import hardware
from aeroexp.runner.launchers import Joblib


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def weights(results):
    return [result.record.summary.config["method"]["weight"] for result in results]


def test_cfg_and_info_show_the_config_and_run_nothing(own, cli):
    job = yaml.safe_load(cli("run", *own, "seed=4", "--cfg", "job")[1])
    assert (job["method"]["_target_"], job["dataset"]["split_seed"]) == ("quick.Quick", "${seed}")
    assert "hydra" not in job
    text = cli("run", *own, "seed=4", "-c", "job", "--resolve", "-p", "dataset.split_seed")[1]
    assert text == "# @package dataset.split_seed\n4\n"
    hydra = yaml.safe_load(cli("run", "--cfg", "hydra", "hydra/launcher=joblib")[1])
    assert list(hydra) == ["hydra"] and hydra["hydra"]["launcher"]["n_jobs"] == -1
    info = cli("run", "--info", *own)[1]
    assert all(part in info for part in ("pkg://aeroexp.conf", "  method/quick", "weight: 1.0"))
    assert re.search(r"method/quick +method +config", cli("run", *own, "--info", "defaults")[1])
    assert not Path("mlruns").exists()


PRIMARY = """
defaults: [{method: quick}, {dataset: image_folder}, _self_]
dataset: {root: images, copy_threshold: null}
method: {weight: 2.5}
"""


@pytest.mark.parametrize(
    ("file", "flags"),
    [
        ("conf/study.yaml", ["--config-name", "study"]),
        ("conf/config.yaml", ["-cn", "config.yaml"]),
        ("extra/study.yaml", ["--config-dir", "extra", "--config-name=study"]),
    ],
)
def test_a_primary_config_of_ones_own(own, cli, file, flags):
    write(file, PRIMARY)
    assert cli("run", *flags, "hardware_profile=single_core", "seed=3")[0] == 0
    same = aeroexp.run([*own, "method.weight=2.5", "hardware_profile=single_core", "seed=3"])
    assert same.cached


def test_a_primary_config_may_extend_ours_or_hold_its_method(own):
    write("more/method/other.yaml", "_target_: quick.Quick\nweight: 4.0")
    search = "hydra: {searchpath: [file://more]}"
    write("conf/a.yaml", f"defaults: [config, {{override method: other}}]\n{search}")
    write("conf/b.yaml", "method: {_target_: quick.Quick, weight: 5.0}")
    assert weights(aeroexp.run([f"--config-name={n}", *own[:3]]) for n in "ab") == [4, 5]


SWEEP = """# @package _global_
defaults: [{override /hydra/launcher: joblib}]
hydra:
  mode: MULTIRUN
  launcher: {n_jobs: 1}
  sweeper:
    params: {method.weight: "1,2", seed: range(2)}
"""


@pytest.mark.parametrize("word", ["+experiment=grid", "experiment=grid"])
def test_a_sweep_written_in_yaml(own, cli, word):
    write("conf/experiment/grid.yaml", SWEEP)
    assert "0 to reuse, 4 to run" in cli("run", *own, word, "--dry-run")[1]
    assert "2 run, 0 reused" in cli("run", *own, word, "seed=7")[1]
    with pytest.raises(aeroexp.UserError, match="needs a sweep"):
        aeroexp.run([*own, word])


def test_interpolations_and_the_output_folder(own, cli):
    settings = [
        "experiment=${hydra:job.name}_${now:%Y}",
        "method.fault=${hydra:runtime.output_dir}",
    ]
    first = aeroexp.run([*own, *settings, "hydra.run.dir=out/${hydra:runtime.choices.method}"])
    config = first.record.summary.config
    assert config["experiment"] == f"aeroexp_{datetime.now().year}"
    assert config["method"]["fault"] == str(Path("out/quick").absolute())
    assert yaml.safe_load(Path("out/quick/.hydra/config.yaml").read_text()) == config
    assert json.loads(Path("out/quick/result.json").read_text())["run_id"] == first.run_id
    assert aeroexp.run([*own, *settings]).cached  # where it writes is no setting
    assert len(list(Path("outputs").glob("*/*/result.json"))) == 1

    style = ["hydra.sweep.dir=grid", "hydra.sweep.subdir=${hydra.job.num}_${seed}"]
    aeroexp.sweep([*own, "seed=5,6", *style, "hydra.sweeper.max_batch_size=1"])
    assert sorted(path.name for path in Path("grid").iterdir()) == ["0_5", "1_6"]


def test_no_folder_is_made_unasked(own):
    aeroexp.sweep(own)
    assert not Path("outputs").exists() and not Path("multirun").exists()


def test_a_jobs_environment_is_set_and_is_part_of_its_fingerprint(own):
    source = Path("quick.py").read_text()
    Path("quick.py").write_text(source.replace('"fit\\n"', "os.environ['LAB' + '_MODE']"))
    runs = [aeroexp.run([*own, f"+hydra.job.env_set.LAB_MODE={mode}"]) for mode in "aba"]
    assert [run.cached for run in runs] == [False, False, True]
    assert Path("fits.log").read_text() == "ab"


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("hydra.job.chdir=true", "stays in the project's folder"),
        ("hydra.verbose=true", "use --debug"),
        ("+hydra.callbacks.a._target_=b", "method.trainer.callbacks"),
        ("hydra.run.dri=a", "Did you mean 'run.dir'"),
        ("hydra.mode=FAST", "RUN or MULTIRUN"),
        ("hydra/launcher=joblib hydra.launcher.n_jobs=1,2", "cannot be swept"),
        ("hydra/launcher=joblib hydra.launcher.backend=threading", "belong to a whole process"),
        ("hydra/launcher=joblib +hydra.launcher.max_nbytes=1M", "no arrays are sent"),
        ("hydra/launcher=submitit_local hydra.launcher.nodes=2", "method.trainer.devices"),
        ("--config-name nowhere", "no nowhere.yaml"),
        ("--config-dir nowhere", "does not exist"),
        ("--cfg job seed=0,1", "--dry-run"),
    ],
)
def test_what_cannot_apply_is_refused_with_the_reason(own, cli, words, reason):
    status, output = cli("run", "-m", *own, *words.split())
    assert (status, reason in output) == (1, True), output


def test_debug_runs_afresh_in_this_process_and_raises(own, cli):
    aeroexp.run(own)
    assert "reused" not in cli("run", *own, "--debug", "hydra/launcher=joblib")[1]
    with pytest.raises(RuntimeError, match="the method broke") as caught:
        cli("run", "-m", *own, "method.fault=raise,none", "--debug", "hydra/launcher=joblib")
    assert caught.traceback[-1].name == "fit"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("aeroexp re", ["reproduce"]),
        ("aeroexp data f", ["fetch"]),
        ("aeroexp run --dr", ["--dry-run"]),
        ("aeroexp run meth", ["method.", "method="]),
        ("aeroexp run method=svm,qu", ["svm,quick"]),
        ("aeroexp run method=quick method.w", ["method.weight="]),
        ("aeroexp run hydra/launcher=jo", ["joblib"]),
        ("aeroexp reproduce sea", ["sea_tracking"]),
    ],
)
def test_shell_completion(own, cli, monkeypatch, line, expected):
    monkeypatch.setenv("COMP_LINE", line)
    assert cli("-sc", "query=bash", "aeroexp", "word")[1].split() == expected
    script = cli("-sc", "install=bash")[1]
    assert b"query=bash" in subprocess.check_output(["bash", "-c", f"{script}\ncomplete -p"])


JOBLIB = """
_target_: hydra_plugins.hydra_joblib_launcher.joblib_launcher.JoblibLauncher
n_jobs: 2
backend: loky
prefer: processes
require: null
verbose: 0
timeout: null
pre_dispatch: 2*n_jobs
batch_size: 2
temp_folder: null
max_nbytes: null
mmap_mode: r
"""


def test_a_launcher_file_of_the_joblib_plugin(own):
    write("conf/hydra/launcher/lab.yaml", JOBLIB)
    source = Path("quick.py").read_text()
    Path("quick.py").write_text(source.replace('"fit\\n"', 'f"{os.getpid()} "'))
    aeroexp.sweep([*own, "seed=0,1", "hydra/launcher=lab"])
    first, second = Path("fits.log").read_text().split()
    assert first == second  # one batch


def test_a_job_is_ended_at_joblibs_timeout(own):
    start, limit = time.monotonic(), ["hydra/launcher=joblib", "hydra.launcher.timeout=1"]
    with pytest.raises(aeroexp.UserError, match="terminated"):
        aeroexp.sweep([*own, "method.pause=200", *limit])
    assert time.monotonic() - start < 150
    assert Joblib(backend="sequential").n_jobs == 1


SEARCH = """# @package _global_
defaults:
  - override /hydra/sweeper: optuna
  - override /hydra/sweeper/sampler: random
hydra:
  mode: MULTIRUN
  sweeper:
    _target_: hydra_plugins.hydra_optuna_sweeper.optuna_sweeper.OptunaSweeper
    storage: sqlite:///optuna.db
    study_name: weights
    direction: maximize
    n_trials: 4
    sampler: {seed: 123}
    params:
      method.weight: tag(log, interval(0.01, 100.0))
"""


def test_an_optuna_study_resumes_as_if_it_had_never_stopped(own, cli):
    write("conf/search/weights.yaml", SEARCH)
    search = [*own, "+search=weights"]
    assert len(aeroexp.sweep([*search, "hydra.sweeper.n_trials=2"])) == 2
    study = optuna.load_study(study_name="weights", storage="sqlite:///optuna.db")
    resumed = aeroexp.sweep(search)
    assert [result.cached for result in resumed] == [True, True, False, False]
    assert [t.value for t in study.trials] == [r.metrics["val/accuracy"] for r in resumed]
    assert weights(aeroexp.sweep([*search, "hydra.sweeper.storage=null"])) == weights(resumed)
    assert len(set(weights(resumed))) == 4

    left = study.ask({"method.weight": study.trials[0].distributions["method.weight"]})
    assert weights(aeroexp.sweep(search))[-1] == left.params["method.weight"]
    assert "worst val/accuracy" in cli("run", *search, "hydra.sweeper.direction=minimize")[1]
    assert "not those of today's runs" in cli("run", *search, "method.pause=0.01")[1]


def test_optunas_grid_sampler_and_a_search_space_in_python(own):
    search = [*own, "hydra/sweeper=optuna"]
    grid = aeroexp.sweep([*search, "hydra/sweeper/sampler=grid", "method.weight=1,2,3"])
    assert sorted(weights(grid)) == [1, 2, 3]
    write("space.py", "def add(config, trial): trial.suggest_float('method.weight', 7, 8)")
    custom = ["hydra.sweeper.custom_search_space=space.add", "hydra.sweeper.n_trials=1"]
    [weight] = weights(
        aeroexp.sweep([*search, *custom, "hydra.sweeper.sampler.n_startup_trials=1"])
    )
    assert 7 < weight < 8


def test_a_labs_slurm_file_reaches_sbatch(own, monkeypatch, tmp_path):
    for name, body in {"srun": "", "sbatch": "cp $1 sent.sh; echo no >&2; exit 1"}.items():
        write(tmp_path / name, f"#!/bin/sh\n{body}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    options = {"partition": "gpu", "account": "lab", "qos": "long", "constraint": "v100"}
    options |= {"gres": "gpu:1", "cpus_per_task": 6, "mem_per_cpu": "2G", "exclude": "n1"}
    others = {"setup": ["module load cuda"], "array_parallelism": 2, "max_num_timeout": 5}
    others |= {"submitit_folder": "${hydra.sweep.dir}/.submitit/%j", "signal_delay_s": 30}
    content = {"defaults": ["submitit_slurm"], "additional_parameters": {"mail-type": "END"}}
    write("conf/hydra/launcher/lab.yaml", yaml.safe_dump(content | options | others))
    with pytest.raises(aeroexp.UserError, match="SLURM refused"):
        aeroexp.sweep([*own, "seed=0,1,2", "hydra/launcher=lab", "hardware_profile=gpu"])
    script = Path("sent.sh").read_text()
    flags = dict(re.findall(r"#SBATCH --([\w-]+)=(.*)", script))
    assert flags.items() >= {k.replace("_", "-"): str(v) for k, v in options.items()}.items()
    assert (flags["array"], flags["signal"], flags["mail-type"]) == ("0-2%2", "USR2@30", "END")
    assert not {"mem", "gpus-per-node"} & flags.keys()
    assert "module load cuda" in script and "/multirun/" in flags["output"]


def test_auto_is_settled_where_the_job_runs_and_is_no_part_of_its_fingerprint(own, monkeypatch):
    Path("helper.py").write_text("SCALE = 1.0\ndef unused(): import torch\n")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    subprocess.run([sys.executable, "-m", "aeroexp", "run", *own], check=True)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK")
    session = Session(own)
    assert session.plan([session.overrides])[0].uses_torch
    run = aeroexp.run(own)
    assert run.cached and run.record.summary.resources["threads"] == 1


@pytest.mark.parametrize(("has_bf16", "precision"), [(True, "bf16"), (False, "fp16")])
def test_a_node_settles_the_gpus_precision(monkeypatch, has_bf16, precision):
    monkeypatch.setattr(hardware, "_GPU_DRIVERS", [Path()])
    monkeypatch.setattr(hardware, "_gpu_precision", hardware._gpu_precision.__wrapped__)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda **_: has_bf16)
    for device in ("auto", "cuda"):
        found = hardware.Profile(device).resolve(uses_torch=True, allotted=1)
        assert (found.device, found.precision, found.threads) == ("cuda", precision, 1)


def test_curves_reach_mlflow_while_a_fit_runs(own):
    with Path("quick.py").open("a") as source:
        source.write(
            "    plain = fit\n"
            "    def fit(self, images, labels, trainer=None):\n"
            "        import sqlite3\n"
            "        time.sleep(1.1)\n"
            "        trainer.log({'train/loss': 0.25}, 0)\n"
            "        store = sqlite3.connect('file:mlruns/mlflow.db?mode=ro', uri=True)\n"
            "        [(self.seen,)] = store.execute('SELECT value FROM metrics')\n"
            "        self.plain(images, labels)\n"
            "    def scalars(self): return {'seen': self.seen}\n"
        )
    assert aeroexp.run(own).metrics["seen"] == 0.25
