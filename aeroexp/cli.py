"""The command line: it parses and prints. Each command imports what it needs, when it is run."""

import argparse
import atexit
import io
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

from aeroexp.commands.arguments import build_parser
from aeroexp.commands.garbage import seldom_collecting, spare_the_last_collections
from aeroexp.errors import UserError


def _run(args: argparse.Namespace) -> None:
    from aeroexp.store.location import prepare_if_new

    if not (args.cfg or args.info or args.dry_run or args.debug):
        prepare_if_new()  # before the imports below, which take most of a second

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
    from aeroexp.commands.ui import ui

    ui(args.port)


def _complete(request: str, parser: argparse.ArgumentParser) -> int:
    from aeroexp.commands.completion import answer

    try:
        print(answer(request, parser))
    except UserError as error:
        parser.error(str(error))
    return 0


_HANDLERS: dict[str, Callable[[argparse.Namespace], int | None]] = {
    "run": _run,
    "reproduce": _reproduce,
    "compare": _compare,
    "verify": _verify,
    "bundle": _bundle,
    "predict": _predict,
    "export": _export,
    "score": _score,
    "data fetch": _fetch,
    "data check": _check,
    "runs list": _list_runs,
    "runs show": _show_run,
    "runs rm": _remove_runs,
    "runs tag": _tag_run,
    "list": _list,
    "init": _init,
    "ui": _ui,
}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # the process is this command's own
        atexit.register(spare_the_last_collections)
    parser, argv = build_parser(), list(sys.argv[1:] if argv is None else argv)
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
        with seldom_collecting():
            return _HANDLERS[args.command](args) or 0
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
