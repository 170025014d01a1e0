"""The manual's pages, and a reader who types in what they say.

A page's code blocks are followed in order, in an empty folder that has the clone's `examples/`.

- A block whose first line is a comment with a file's name, such as `# conf/method/mine.yaml`, is
  saved as that file. With `, continued` after the name, it is appended.
- Other `sh` and `python` blocks are run. `RUN_ID` is the run that was printed last.
- Other `yaml` blocks are parts of an experiment file, and are checked as such.

Three comments, which readers do not see, each go on the line before a block or near a page's top:

- `<!-- not run: REASON -->`: the block's commands and config keys are only checked.
- `<!-- output -->`: the last command printed these lines, with about these numbers. `...` is a gap.
- `<!-- given: sample data -->`: the page starts with the files of `examples/sample_data.py`.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These give measurements, and the commands that take them.
RESULTS = [ROOT / "docs/performance.md", *(ROOT / "docs/papers").glob("*.md")]

_BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)
_FILE = re.compile(r"(?:# @package .*\n)?[#%] ([\w/]+\.(?:py|yaml|tex))(, continued)?\n")


@dataclass(frozen=True)
class Block:
    mark: str
    language: str
    text: str

    @property
    def is_run(self) -> bool:
        return self.language in ("sh", "python") and not self.mark.startswith("not run: ")

    @property
    def file(self) -> Path | None:
        return Path(named[1]) if (named := _FILE.match(self.text)) else None

    @property
    def lines(self) -> list[str]:
        return self.text.replace("\\\n", " ").splitlines()

    def save(self) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("a" if _FILE.match(self.text)[2] else "w", encoding="utf-8") as file:
            file.write(self.text)


def name_of(page: Path) -> str:
    return page.relative_to(ROOT).as_posix()


def blocks_of(page: Path) -> list[Block]:
    return [Block(*found) for found in _BLOCK.findall(page.read_text("utf-8"))]


def spans_of(page: Path) -> list[str]:
    """The code in its sentences and tables."""
    prose = _BLOCK.sub("", page.read_text("utf-8"))
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]


def aeroexp_words(line: str) -> list[str] | None:
    """The arguments, if the line is an aeroexp command."""
    return shlex.split(line, comments=True)[1:] if line.startswith("aeroexp ") else None


def missing_from(output: str, shown: str) -> list[str]:
    """The lines that a page shows and the command did not print, in that order."""
    printed = iter(output.splitlines())
    wanted = [line for line in shown.splitlines() if line.strip() not in ("", "...")]
    return [line for line in wanted if not any(_alike(line, other) for other in printed)]


def _alike(shown: str, printed: str) -> bool:
    """Ids differ from run to run, and a score may differ a little from processor to processor."""
    first, second = (
        re.split(r"([-+−]?\d+\.\d+)", re.sub(r"\b[0-9a-f]{32}\b", "ID", " ".join(line.split())))
        for line in (shown, printed)
    )
    if first[::2] != second[::2]:
        return False
    pairs = zip(first[1::2], second[1::2], strict=True)
    numbers = [[float(text.replace("−", "-")) for text in pair] for pair in pairs]
    # The margin is one of the sample data's test images, as a share or as a percentage.
    return all(abs(a - b) <= (0.06 if abs(a) <= 1 else 6) for a, b in numbers)
