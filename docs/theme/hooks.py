"""MkDocs hooks: the page of default settings is made from conf/, so that it cannot drift."""

import re
from itertools import groupby
from pathlib import Path

CONF = Path(__file__).parents[2] / "conf"
MARK = "<!-- the files of conf/ -->"
_SOURCES = re.compile(r"^  (downloads|prepare):.*\n(    .*\n)*", re.M)  # long, and no settings


def on_page_markdown(markdown: str, **_: object) -> str:
    return markdown.replace(MARK, _listing()) if MARK in markdown else markdown


def _listing() -> str:
    files = sorted(CONF.glob("*/**/*.yaml"), key=lambda path: (path.parent, path.name))
    blocks = []
    for folder, paths in groupby(files, lambda path: path.parent.relative_to(CONF).as_posix()):
        blocks.append(f"## {folder}")
        for path in paths:
            text = _SOURCES.sub("", path.read_text("utf-8"))
            blocks += [f"### {folder}/{path.name}", f"```yaml\n{text}```"]
    return "\n\n".join(blocks)
