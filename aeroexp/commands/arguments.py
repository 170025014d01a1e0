"""The commands, their arguments and their help."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

_OVERRIDES = "Hydra overrides, such as method=svm method.C=10 seed=1"
_TRUST = "allow code that comes with someone else's run"


def build_parser() -> argparse.ArgumentParser:
    """What it parses has the chosen `command`, such as `run` or `runs list`."""
    parser = argparse.ArgumentParser(
        prog="aeroexp",
        description="Reproducible vision experiments: classification, matching and tracking.",
        epilog="Start with `aeroexp reproduce fast_classifier`, or `aeroexp init` for your own "
        "work. AEROEXP_DATA is the data folder, and MLFLOW_TRACKING_URI is honoured.",
    )
    parser.add_argument("-sc", "--shell-completion", help='eval "$(aeroexp -sc install=bash)"')
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, summary: str, example: str, within: object = commands
    ) -> Callable[..., object]:
        assert isinstance(within, argparse._SubParsersAction)
        epilog = f"example: aeroexp {example}"
        made = within.add_parser(name, help=summary, description=summary, epilog=epilog)
        made.set_defaults(command=made.prog.removeprefix(f"{parser.prog} "))
        return made.add_argument

    def config_flags(add: Callable[..., object]) -> None:
        for short, name, summary in (
            ("-cp", "--config-path", "the folder of your configs, in place of conf/"),
            ("-cd", "--config-dir", "a further folder of configs"),
            ("-cn", "--config-name", "your own primary config"),
        ):
            as_word = partial("{}={}".format, name)
            add(
                short,
                name,
                dest="flags",
                action="append",
                type=as_word,
                metavar="NAME",
                help=summary,
            )

    flag = {"action": "store_true"}
    words = {"nargs": "*", "metavar": "key=value", "default": []}
    dry_run = "list what would be reused and what would run, and why"

    add = command("run", "fit and evaluate a method", "run -m method=svm,kmeans seed=0,1,2")
    add("words", **words, help=f"{_OVERRIDES}; force=true reruns")
    add("-m", "--multirun", **flag, help="sweep over comma-separated values")
    add("--dry-run", **flag, help=dry_run)
    add("--debug", **flag, help="run afresh in this process, and show an error's whole traceback")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="show the config, and run nothing")
    add("--resolve", **flag, help="with --cfg, fill in the interpolations")
    add("-p", "--package", help="with --cfg, show only this part")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    add(
        "-i", "--info", nargs="?", const="all", choices=topics, help="show where the config is from"
    )
    config_flags(add)

    summary = "run an experiment and write reports/NAME/"
    add = command("reproduce", summary, "reproduce sea_tracking preset=public")
    add("name", metavar="NAME|all|FILE.yaml")
    add("words", **words, help="preset=demo|public|paper, seeds=[0,1], and overrides for its runs")
    config_flags(add)
    add("--retime", **flag, help="measure the timed runs afresh, one at a time")
    add("--dry-run", **flag, help=dry_run)

    summary = "turn a sweep into a table with paired intervals"
    add = command("compare", summary, "compare --select val/accuracy")
    add("words", nargs="*", metavar="RUN_ID|key=value", help="by default, the last sweep")
    config_flags(add)
    add("--experiment", help="take the runs of this MLflow experiment")
    add("--where", help="take the runs that pass this MLflow filter")
    add("--select", metavar="val/METRIC", help="keep each method's best setting on validation")
    add("--metric", action="append", help="a column; may be repeated")
    add("--name", default="compare", help="write reports/NAME/")

    summary = "rerun a run, or recompute a bundle, and say what differs"
    add = command("verify", summary, "verify fast_classifier.bundle.zip")
    add("what", metavar="RUN_ID|BUNDLE")
    add("words", **words, help="dataset.root=..., if the data has moved")
    add("--against", type=Path, metavar="REPORT", help="compare a bundle with a new reports/NAME")
    add("--rerun", **flag, help="fit each of a bundle's runs afresh, and compare the scores")
    add("--trust", **flag, help=_TRUST)

    summary = "pack a report as a project that a reviewer can check and rerun"
    add = command("bundle", summary, "bundle fast_classifier --anonymous")
    add("name", metavar="NAME", help="a folder in reports/")
    add("-o", "--output", type=Path, help="by default NAME.bundle.zip")
    add("--images", **flag, help="keep the figures that show the data's images")
    add("--anonymous", **flag, help="remove paths, and the names of users and machines")

    summary = "use a run's method on new files"
    add = command("predict", summary, "predict 3f2a9c1e clip.mp4 box=10,20,64,48")
    add("run_id", metavar="RUN_ID")
    add("input", metavar="INPUT", type=Path, help="images, a patch or a video")
    add("words", **words, help="reference=IMAGE for matching, box=x,y,w,h (1-based) for tracking")
    add("-o", "--output", type=Path, help="a folder; by default a new one in predictions/")
    add("--trust", **flag, help=_TRUST)

    add = command("export", "write a run's method as an MLflow model", "export 3f2a9c1e")
    add("run_id", metavar="RUN_ID")
    add("words", **words, help="dataset.root=..., if the data has moved")
    add("-o", "--output", type=Path, help="a new folder; by default models/RUN_ID")
    add("--trust", **flag, help=_TRUST)

    add = command("score", "score other people's tracking results", "score otb results")
    add("groundtruth_dir", metavar="GROUNDTRUTH_DIR", type=Path)
    add("results_dir", metavar="RESULTS_DIR", type=Path)
    add("--otb-rules", **flag, help="match OTB's toolkit, where an absent frame is a precision hit")
    add("--json", **flag, help="print {tracker: {metric: value}}")

    data = commands.add_parser("data", help="fetch or check a dataset").add_subparsers(
        required=True, metavar="ACTION"
    )
    summary = "download a dataset, a method's weights, or all that an experiment needs"
    add = command("fetch", summary, "data fetch sea_tracking", data)
    add("name", metavar="DATASET|METHOD|EXPERIMENT|all")
    add("words", **words, help="dataset.root=... for a dataset, or preset=paper for an experiment")
    add("--archive", type=Path, action="append", help="unpack this file, and download nothing")

    summary = "count a dataset, find bad files and leaks, and draw a contact sheet"
    add = command("check", summary, "data check dataset=image_folder dataset.root=x", data)
    add("words", **words, help=_OVERRIDES)

    runs = commands.add_parser("runs", help="list, show, remove or tag runs").add_subparsers(
        required=True, metavar="ACTION"
    )
    add = command("list", "list the store's runs, oldest first", "runs list", runs)
    add("--experiment", help="only the runs of this MLflow experiment")
    summary = "show a run's settings, metrics and tags"
    add = command("show", summary, "runs show 3f2a9c1e", runs)
    add("run_id", metavar="RUN_ID")
    add = command("rm", "remove runs and their files", "runs rm 3f2a9c1e", runs)
    add("words", nargs="+", metavar="RUN_ID")
    add("-y", "--yes", **flag, help="do not ask first")
    add = command("tag", "label a run", "runs tag 3f2a9c1e paper=table2", runs)
    add("run_id", metavar="RUN_ID")
    add("words", nargs="+", metavar="key=value", help="key= removes a tag")

    command("list", "show the experiments and every config choice", "list")
    add = command("init", "write a small working project", "init my_project")
    add("folder", nargs="?", type=Path, default=Path(), help="by default, the working folder")
    add = command("ui", "open the store in MLflow's UI, on localhost", "ui --port 5001")
    add("--port", type=int, help="by default 5000, or the next that is free")
    return parser
