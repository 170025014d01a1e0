"""Shell completion, asked for as in Hydra: `eval "$(aeroexp -sc install=bash)"`."""

import argparse
import os
from contextlib import suppress

from aeroexp.errors import UserError

_BASH = "complete -o nospace -o default -C 'aeroexp -sc query=bash' aeroexp"
_SCRIPTS = {
    "install=bash": _BASH,
    "install=zsh": f"autoload -Uz bashcompinit && bashcompinit && {_BASH.replace('=bash', '=zsh')}",
    "install=fish": "complete -c aeroexp -a '(COMP_LINE=(commandline -cp) aeroexp -sc query=fish)'",
    "uninstall=bash": "complete -r aeroexp",
    "uninstall=zsh": "complete -r aeroexp",
    "uninstall=fish": "complete -e -c aeroexp",
}


def answer(request: str, parser: argparse.ArgumentParser) -> str:
    if not request.startswith("query="):
        if request not in _SCRIPTS:
            raise UserError(f"-sc {request} will not do. Choose from: {', '.join(_SCRIPTS)}.")
        return _SCRIPTS[request]
    line = os.environ.get("COMP_LINE", "")
    *before, word = line[: int(os.environ.get("COMP_POINT", len(line)))].split(" ")
    words = [each for each in before[1:] if each]
    found = [each for each in _candidates(parser, words, word) if each.startswith(word)]
    # Bash starts a new word after an equals sign.
    start = word.find("=") + 1 if request == "query=bash" else 0
    return "\n".join(each[start:] for each in found)


def _candidates(parser: argparse.ArgumentParser, words: list[str], word: str) -> list[str]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction) and word[:1] != "-":
            chosen = action.choices.get(words[0]) if words else None
            return _candidates(chosen, words[1:], word) if chosen else list(action.choices)
        if isinstance(action, argparse._SubParsersAction) and words and words[0] in action.choices:
            return _candidates(action.choices[words[0]], words[1:], word)
    if word.startswith("-"):
        return [flag for action in parser._actions for flag in action.option_strings]
    with suppress(UserError):
        command = parser.prog.rpartition(" ")[2]
        if command == "rm" or (command in ("show", "tag") and not words):
            return _run_ids()
        return _settings(command, words, word)
    return []


def _run_ids() -> list[str]:
    """Only from a local store, since a server may be slow to answer."""
    from aeroexp.store.inventory import all_runs
    from aeroexp.store.store import Store

    store = Store()
    return [run.run_id for run in all_runs(store) if not run.deleted] if store.database else []


def _settings(command: str, words: list[str], word: str) -> list[str]:
    from aeroexp.commands.project import GROUPS
    from aeroexp.config.compose import flatten
    from aeroexp.config.hydra_adapter import Catalogue
    from aeroexp.report.experiment_files import available

    catalogue = Catalogue()
    if command in ("reproduce", "fetch") and not words:
        return ["all", *available(), *(catalogue.choices("dataset") if command == "fetch" else [])]
    if command not in ("run", "reproduce", "compare", "check"):
        return []
    key, equals, value = word.partition("=")
    if equals:
        presets = ["demo", "public", "paper"] if key == "preset" else []
        earlier = word.removesuffix(value.rpartition(",")[2])
        return [earlier + choice for choice in catalogue.choices(key.lstrip("+")) or presets]
    given = dict(each.partition("=")[::2] for each in words)
    groups = {k: v.partition(",")[0] for k, v in given.items() if v and catalogue.is_group(k)}
    keys = [
        k
        for k in flatten(catalogue.compose(groups).config)
        if not {"about", "_target_"} & {*k.split(".")}
    ]
    depth = word.count(".") + 1
    starts = {
        ".".join(k.split(".")[:depth]) + ("." if k.count(".") >= depth else "=") for k in keys
    }
    return sorted(
        starts | {f"{group}=" for group in (*GROUPS, *["preset"] * (command == "reproduce"))}
    )
