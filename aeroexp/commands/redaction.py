"""Rewriting a bundle's files, so that they show no secret and, if need be, no author."""

import getpass
import io
import json
import os
import platform
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from aeroexp.provenance.mentions import SECRET_VARIABLE
from aeroexp.store.record import CONFIG, Summary
from aeroexp.store.secrets import passwords_in

Rewrite = Callable[[str], str]
REDACTED, _NOBODY = "REDACTED", "anonymous"
_SECRET_NAME = r"(?i:(password|passwd|secret|token|credentials?|(?:api|access|secret)_?key))"
_SECRET_SETTING = re.compile(rf"""{_SECRET_NAME}["']?\s*[:=]\s*(?:["']([^"'\s]+)|([^\s,}}#]+))""")
_SHORTEST_SECRET = 8
_HOME = re.compile(r"(?<![\w.])(?:/home|/Users|[A-Z]:[\\/]Users)[\\/]([\w.-]+)")


def chained(*steps: Rewrite) -> Rewrite:
    def rewrite(text: str) -> str:
        for step in steps:
            text = step(text)
        return text

    return rewrite


def substituting(table: Mapping[str, str], before: str = "", after: str = "") -> Rewrite:
    """In one pass and the longest first, where the patterns `before` and `after` allow."""
    keys = "|".join(map(re.escape, sorted(table, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(f"{before}(?:{keys}){after}")
    return lambda text: pattern.sub(lambda found: table[found[0]], text)


def moving(paths: Mapping[str, str]) -> Rewrite:
    """Each path in a text, and whatever lies below it, at its new place."""
    return substituting(paths, r"(?<![\w.~}-])(?<![^/]/)", r"(?![\w-]|\.\w)")


def secrets_in(texts: Mapping[str, str]) -> set[str]:
    """The values of settings and variables with names like `api_key`, and passwords in URLs."""
    found = {v for name, v in os.environ.items() if SECRET_VARIABLE.search(name)}
    passwords = set()
    for name, text in texts.items():
        for key, quoted, bare in _SECRET_SETTING.findall(text):
            value = quoted if name.endswith(".py") else quoted or bare
            if key.lower() != "token" or not value.isalpha():  # as in `class_token: learnable`
                found.add(value)
        for address in re.findall(r"\w://[^\s'\"]+", text):
            passwords.update(passwords_in(address))
    found = {each for each in found if len(each) >= _SHORTEST_SECRET} | passwords
    present = "\n".join(texts.values())
    return {each for each in found if each in present and not re.match(r".*\$?\{|/|~", each)}


def hiding(secrets: Iterable[str]) -> Rewrite:
    return substituting(dict.fromkeys(secrets, REDACTED), r"(?<![^\W_])", r"(?![^\W_])")


def names_of_authors(summaries: Sequence[Summary]) -> set[str]:
    """The user, the machines, and the authors and remotes of the project's git repository."""
    hosts = {platform.node(), *(machine.partition(": ")[0] for machine in _machines(summaries))}
    names = hosts | {host.partition(".")[0] for host in hosts} | {Path.home().name}
    names |= {name for summary in summaries for name in _HOME.findall(summary.data_dir)}
    with suppress(KeyError, OSError):
        names.add(getpass.getuser())
    names |= {*_git("log", "--format=%an%n%ae%n%cn%n%ce")}
    names |= {*_git("config", "user.name"), *_git("config", "user.email")}
    for line in _git("remote", "--verbose"):
        address = line.split()[1].removesuffix(".git")
        *_, owner, repository = ["", *re.split("[:/]", address)]
        names |= {address, f"{owner}/{repository}", owner} if ":" in address else {address}
    return {name for name in names if len(name) > 1 and not name.isdigit()}


def anonymising(names: Iterable[str], summaries: Sequence[Summary]) -> Rewrite:
    """Machines stay distinct and keep their processors, since a table's times are one machine's."""
    machines = {
        machine: f"machine {number}: {machine.partition(': ')[2]}"
        for number, machine in enumerate(_machines(summaries), 1)
    }
    home = {str(Path.home()): "~"} if Path.home().name else {}
    pattern = _as_words(names)

    def nobody(found: re.Match[str]) -> str:
        """In the name's own case, so that a module and its class keep different names."""
        if found[0].isupper():
            return _NOBODY.upper()
        return _NOBODY.capitalize() if found[0][0].isupper() else _NOBODY

    return chained(
        substituting(machines),
        moving(home),
        lambda text: pattern.sub(nobody, _HOME.sub("~", text)),
    )


def occurring(words: Iterable[str], text: str) -> set[str]:
    lowered = text.lower()
    return {word for word in words if word.lower() in lowered and _as_words([word]).search(text)}


def rewritten(name: str, content: bytes, rewrite: Rewrite) -> bytes:
    """A file with every text in it rewritten, and with the same bytes if none changes."""
    if name.endswith(".parquet"):
        return _rewritten_table(content, rewrite)
    if name.endswith(".npz"):
        return _rewritten_arrays(content, rewrite)
    if name.endswith(".json"):
        old = json.loads(content)
        new = throughout(old, rewrite)
        return content if repr(new) == repr(old) else json.dumps(new, indent=1).encode()
    if name.startswith("runs/") and name.endswith(CONFIG):  # its long texts are folded
        config = throughout(yaml.safe_load(content), rewrite)
        return yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode()
    return rewrite(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def throughout(value: Any, rewrite: Rewrite) -> Any:
    if isinstance(value, dict):
        return {throughout(k, rewrite): throughout(v, rewrite) for k, v in value.items()}
    if isinstance(value, list):
        return [throughout(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value


def _rewritten_table(content: bytes, rewrite: Rewrite) -> bytes:
    old = pd.read_parquet(io.BytesIO(content))
    new = old.rename(columns=rewrite)
    for column in new.select_dtypes(["object", "string", "category"]):
        texts = [value for value in new[column].drop_duplicates() if isinstance(value, str)]
        if changes := {text: other for text in texts if (other := rewrite(text)) != text}:
            new[column] = new[column].astype(object).replace(changes)
    return content if new.equals(old) else new.to_parquet(index=False)


def _rewritten_arrays(content: bytes, rewrite: Rewrite) -> bytes:
    def one(array: np.ndarray) -> np.ndarray:
        return np.array(throughout(array.tolist(), rewrite)) if array.dtype.kind == "U" else array

    with np.load(io.BytesIO(content), allow_pickle=False) as old:
        new: dict[str, Any] = {rewrite(name): one(array) for name, array in old.items()}
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **new)
    return buffer.getvalue()


def _as_words(names: Iterable[str]) -> re.Pattern[str]:
    """`ann` is in `ann_svm` and `AnnNet`, but not in `channel` or in a hash."""
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![A-Za-z0-9])(?i:{either})(?![a-z0-9])")


def _machines(summaries: Sequence[Summary]) -> list[str]:
    named = {m for s in summaries for m in (s.machine, s.fit_timed_on, s.evaluation_timed_on)}
    return sorted(filter(None, named))


def _git(*arguments: str) -> Iterator[str]:
    with suppress(OSError, subprocess.CalledProcessError):
        output = subprocess.check_output(["git", *arguments], stderr=subprocess.DEVNULL)
        yield from output.decode(errors="replace").splitlines()
