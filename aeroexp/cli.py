"""The command line: it parses and prints. Each command imports what it needs, when it is run."""

import argparse
import io
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from aeroexp.errors import UserError

Handler = Callable[[argparse.Namespace], int | None]
_OVERRIDES = "Hydra overrides, such as method=svm method.C=10 seed=1"
_TRUST = "allow code that comes with someone else's run"


def _run(args: argparse.Namespace) -> None:
    from aeroexp.commands import inspect_config, run, show
    from aeroexp.commands.session import Session

    if args.cfg:
        options = {"resolve": args.resolve, "package": args.package}
        print(inspect_config.config_text(args.words, args.cfg, **options))
    elif args.resolve or args.package:
        raise UserError("--resolve and --package go with --cfg job.")
    elif args.info:
        print(inspect_config.info(args.words, args.info))
    else:
        session = Session(args.words, debug=args.debug)
        session.multirun |= args.multirun
        if args.dry_run:
            print(*run.dry_run(session), sep="\n")
        elif session.multirun:
            print(show.sweep(run.run_all(session)))
        else:
            print(show.result(run.run_one(session)))


def _reproduce(args: argparse.Namespace) -> None:
    from aeroexp.commands import reproduce, show

    if args.dry_run:
        print(*reproduce.dry_run(args.name, args.words), sep="\n")
        return
    for report in reproduce.reports(args.name, args.words, retime=args.retime):
        print(show.report(report), end="\n\n", flush=True)


def _compare(args: argparse.Namespace) -> None:
    from aeroexp.commands import show
    from aeroexp.commands.compare import compare

    options = {"experiment": args.experiment, "where": args.where, "name": args.name}
    report = compare(args.words, select=args.select, metrics=args.metric, **options)
    print(show.report(report, every_table=True))


def _verify(args: argparse.Namespace) -> int:
    from aeroexp.commands import bundle_check, bundle_rerun, verify

    path = Path(args.what)
    if not path.exists() and path.suffix != ".zip":
        if args.against or args.rerun:
            raise UserError(f"--against and --rerun are for a bundle, and there is no {path}.")
        same, lines = verify.verify(args.what, args.words, trust=args.trust)
    elif args.rerun and args.against:
        raise UserError("Give --against or --rerun, not both.")
    elif args.rerun:
        same, lines = bundle_rerun.rerun_all(path, args.words, trust=args.trust)
    elif args.words:
        raise UserError(f"Nothing reads {args.words[0]}: a bundle takes overrides with --rerun.")
    elif args.against:
        same, lines = bundle_rerun.against(path, args.against, trust=args.trust)
    else:
        same, lines = bundle_check.verify(path, trust=args.trust)
    print(*lines, sep="\n")
    return 0 if same else 1


def _bundle(args: argparse.Namespace) -> None:
    from aeroexp.commands.bundle import bundle

    print(bundle(args.name, args.output, images=args.images, anonymous=args.anonymous))


def _predict(args: argparse.Namespace) -> None:
    from aeroexp.commands.use import predict

    print(*predict(args.run_id, args.input, args.words, args.output, trust=args.trust), sep="\n")


def _export(args: argparse.Namespace) -> None:
    from aeroexp.commands.use import export

    print(export(args.run_id, args.words, args.output, trust=args.trust))


def _score(args: argparse.Namespace) -> None:
    from aeroexp.commands import show
    from aeroexp.tasks.tracking.score import score

    scores = score(args.groundtruth_dir, args.results_dir, otb_rules=args.otb_rules)
    print(json.dumps(scores, indent=1) if args.json else show.scores(scores))


def _fetch(args: argparse.Namespace) -> int:
    from aeroexp.commands.fetch import fetch

    complete, lines = fetch(args.name, args.words, args.archive or [])
    print(*lines, sep="\n")
    return 0 if complete else 1


def _check(args: argparse.Namespace) -> int:
    from aeroexp.commands.data import check

    sound, lines = check(args.words)
    print(*lines, sep="\n")
    return 0 if sound else 1


def _list_runs(args: argparse.Namespace) -> None:
    from aeroexp.commands.runs import listing

    print(listing(args.experiment))


def _show_run(args: argparse.Namespace) -> None:
    from aeroexp.commands.runs import show

    print(show(args.run_id))


def _remove_runs(args: argparse.Namespace) -> int:
    from aeroexp.commands.runs import remove

    return 0 if remove(args.words, yes=args.yes) else 1


def _tag_run(args: argparse.Namespace) -> None:
    from aeroexp.commands.runs import tag

    print(tag(args.run_id, args.words))


def _list(args: argparse.Namespace) -> None:
    from aeroexp.commands.project import listing

    print(listing())


def _init(args: argparse.Namespace) -> None:
    from aeroexp.commands.project import init

    print(init(args.folder))


def _ui(args: argparse.Namespace) -> None:
    from aeroexp.runner.handover import open_store
    from aeroexp.store.server import serve

    serve(open_store(), args.port)


def _complete(request: str, parser: argparse.ArgumentParser) -> int:
    from aeroexp.commands.completion import answer

    try:
        print(answer(request, parser))
    except UserError as error:
        parser.error(str(error))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="aeroexp",
        description="Reproducible vision experiments: classification, matching and tracking.",
        epilog="Start with `aeroexp reproduce fast_classifier`, or `aeroexp init` for your own "
        "work. AEROEXP_DATA is the data folder, and MLFLOW_TRACKING_URI is honoured.",
    )
    parser.add_argument("-sc", "--shell-completion", help='eval "$(aeroexp -sc install=bash)"')
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, handler: Handler, summary: str, example: str, within: object = commands
    ) -> Callable[..., object]:
        assert isinstance(within, argparse._SubParsersAction)
        epilog = f"example: aeroexp {example}"
        made = within.add_parser(name, help=summary, description=summary, epilog=epilog)
        made.set_defaults(handler=handler)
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

    add = command("run", _run, "fit and evaluate a method", "run -m method=svm,kmeans seed=0,1,2")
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
    add = command("reproduce", _reproduce, summary, "reproduce sea_tracking preset=public")
    add("name", metavar="NAME|all|FILE.yaml")
    add("words", **words, help="preset=demo|public|paper, seeds=[0,1], and overrides for its runs")
    config_flags(add)
    add("--retime", **flag, help="measure the timed runs afresh, one at a time")
    add("--dry-run", **flag, help=dry_run)

    summary = "turn a sweep into a table with paired intervals"
    add = command("compare", _compare, summary, "compare --select val/accuracy")
    add("words", nargs="*", metavar="RUN_ID|key=value", help="by default, the last sweep")
    config_flags(add)
    add("--experiment", help="take the runs of this MLflow experiment")
    add("--where", help="take the runs that pass this MLflow filter")
    add("--select", metavar="val/METRIC", help="keep each method's best setting on validation")
    add("--metric", action="append", help="a column; may be repeated")
    add("--name", default="compare", help="write reports/NAME/")

    summary = "rerun a run, or recompute a bundle, and say what differs"
    add = command("verify", _verify, summary, "verify fast_classifier.bundle.zip")
    add("what", metavar="RUN_ID|BUNDLE")
    add("words", **words, help="dataset.root=..., if the data has moved")
    add("--against", type=Path, metavar="REPORT", help="compare a bundle with a new reports/NAME")
    add("--rerun", **flag, help="fit each of a bundle's runs afresh, and compare the scores")
    add("--trust", **flag, help=_TRUST)

    summary = "pack a report as a project that a reviewer can check and rerun"
    add = command("bundle", _bundle, summary, "bundle fast_classifier --anonymous")
    add("name", metavar="NAME", help="a folder in reports/")
    add("-o", "--output", type=Path, help="by default NAME.bundle.zip")
    add("--images", **flag, help="keep the figures that show the data's images")
    add("--anonymous", **flag, help="remove paths, and the names of users and machines")

    summary = "use a run's method on new files"
    add = command("predict", _predict, summary, "predict 3f2a9c1e clip.mp4 box=10,20,64,48")
    add("run_id", metavar="RUN_ID")
    add("input", metavar="INPUT", type=Path, help="images, a patch or a video")
    add("words", **words, help="reference=IMAGE for matching, box=x,y,w,h (1-based) for tracking")
    add("-o", "--output", type=Path, help="a folder; by default a new one in predictions/")
    add("--trust", **flag, help=_TRUST)

    add = command("export", _export, "write a run's method as an MLflow model", "export 3f2a9c1e")
    add("run_id", metavar="RUN_ID")
    add("words", **words, help="dataset.root=..., if the data has moved")
    add("-o", "--output", type=Path, help="a new folder; by default models/RUN_ID")
    add("--trust", **flag, help=_TRUST)

    add = command("score", _score, "score other people's tracking results", "score otb results")
    add("groundtruth_dir", metavar="GROUNDTRUTH_DIR", type=Path)
    add("results_dir", metavar="RESULTS_DIR", type=Path)
    add("--otb-rules", **flag, help="match OTB's toolkit, where an absent frame is a precision hit")
    add("--json", **flag, help="print {tracker: {metric: value}}")

    data = commands.add_parser("data", help="fetch or check a dataset").add_subparsers(
        required=True, metavar="ACTION"
    )
    summary = "download a dataset, a method's weights, or all that an experiment needs"
    add = command("fetch", _fetch, summary, "data fetch sea_tracking", data)
    add("name", metavar="DATASET|METHOD|EXPERIMENT|all")
    add("words", **words, help="dataset.root=... for a dataset, or preset=paper for an experiment")
    add("--archive", type=Path, action="append", help="unpack this file, and download nothing")

    summary = "count a dataset, find bad files and leaks, and draw a contact sheet"
    add = command("check", _check, summary, "data check dataset=image_folder dataset.root=x", data)
    add("words", **words, help=_OVERRIDES)

    runs = commands.add_parser("runs", help="list, show, remove or tag runs").add_subparsers(
        required=True, metavar="ACTION"
    )
    add = command("list", _list_runs, "list the store's runs, oldest first", "runs list", runs)
    add("--experiment", help="only the runs of this MLflow experiment")
    summary = "show a run's settings, metrics and tags"
    add = command("show", _show_run, summary, "runs show 3f2a9c1e", runs)
    add("run_id", metavar="RUN_ID")
    add = command("rm", _remove_runs, "remove runs and their files", "runs rm 3f2a9c1e", runs)
    add("words", nargs="+", metavar="RUN_ID")
    add("-y", "--yes", **flag, help="do not ask first")
    add = command("tag", _tag_run, "label a run", "runs tag 3f2a9c1e paper=table2", runs)
    add("run_id", metavar="RUN_ID")
    add("words", nargs="+", metavar="key=value", help="key= removes a tag")

    command("list", _list, "show the experiments and every config choice", "list")
    add = command("init", _init, "write a small working project", "init my_project")
    add("folder", nargs="?", type=Path, default=Path(), help="by default, the working folder")
    add = command("ui", _ui, "open the store in MLflow's UI, on localhost", "ui --port 5001")
    add("--port", type=int, default=5000)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser, argv = _parser(), list(sys.argv[1:] if argv is None else argv)
    if argv[:1] in (["-sc"], ["--shell-completion"]):
        return _complete(" ".join(argv[1:2]), parser)
    for place, (word, following) in enumerate(pairwise(argv)):
        if word in ("-i", "--info") and "=" in following:  # an override, not a topic
            argv[place] = "--info=all"
    # argparse leaves over the overrides that follow a flag.
    args, rest = parser.parse_known_args(argv)
    if rest and ("words" not in args or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    args.words = [*(vars(args).get("flags") or []), *vars(args).get("words", []), *rest]

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be text
    log = logging.getLogger("aeroexp")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return args.handler(args) or 0
    except (UserError, OSError) as error:
        if vars(args).get("debug") or os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        print(f"aeroexp: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("aeroexp: interrupted. The same command carries on from here.", file=sys.stderr)
        return 130
    finally:
        log.handlers = []
