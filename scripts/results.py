"""Publish results: `python scripts/results.py [EXPERIMENT ...] [OVERRIDE ...]`.

Each named experiment is run with `preset=public`, and becomes the reference in
`experiments/reference/`. Then the docs' marked blocks are written again from those files:

    <!-- results: EXPERIMENT TABLE -->   or `claims`, `uncompared`; or `<!-- results: headline -->`
    <!-- end -->
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import aeroexp
from aeroexp.report.cells import ABSENT
from aeroexp.report.claims import Finding
from aeroexp.report.formats import markdown_text
from aeroexp.report.reference import PRESET, Reference
from aeroexp.report.report import Report

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_BLOCK = re.compile(r"(<!-- results: ([\w ]+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
_VERDICTS = ("fails", "holds", "inconclusive")


class Headline(NamedTuple):
    task: str
    score: str  # a key of the reference's scores, with {} for the method
    paper: str
    peer: tuple[str, str]  # the strongest other method in the table, and its name
    ours: tuple[str, str]


HEADLINES = {
    "fast_classifier": Headline(
        "SSIM buckets + SVM: MAP on Caltech-101",
        "{}/caltech/map",
        "ssim_bucket_svm",
        ("svm", "one SVM"),
        ("pretrained", "pretrained"),
    ),
    "aircraft_robustness": Headline(
        "Aircraft under corruption: accuracy†",
        "{}/aircraft/accuracy",
        "densenet_hog_center",
        ("sift_hu_svm", "SIFT + Hu + SVM"),
        ("pretrained_robust", "pretrained_robust"),
    ),
    "scene_matching": Headline(
        "Infrared in visible: share within 5 px, in unseen RoadScene pairs",
        "{}/unseen/match_rate/rotation_0",
        "krawtchouk_bp",
        ("gradient_mi", "gradient mutual information"),
        ("structure_correlation", "structure_correlation"),
    ),
    "sea_tracking": Headline(
        "Tracking at sea: success AUC",
        "{}/sea/success_auc",
        "sea_kcf",
        ("nanotrack", "NanoTrack"),
        ("hybrid_tracker", "hybrid_tracker"),
    ),
}


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: bool = False) -> str:
    alignment = [":--", *["--:" if numeric else ":--"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, alignment, *rows))


def _headline() -> str:
    def row(name: str, line: Headline, reference: Reference) -> list[str]:
        def score(method: str) -> str:
            found = reference.scores[line.score.format(method)]
            return f"{found.value:.2f}" + " [{:.2f}, {:.2f}]".format(*found.interval or ())

        counts = Counter(claim.verdict for claim in reference.claims.values())
        return [
            f"[{line.task}](docs/papers/{name}.md)",
            score(line.paper),
            f"{score(line.peer[0])}, {line.peer[1]}",
            f"{score(line.ours[0])}, `{line.ours[1]}`",
            f"{counts['holds']} / {counts['fails']} / {counts['inconclusive']}",
        ]

    header = [
        "task",
        "the paper's method",
        "strongest other method run",
        "our best",
        "claims that hold / fail / stay open",
    ]
    published = {name: Reference.published(name) for name in HEADLINES}
    return _table(header, [row(n, HEADLINES[n], each) for n, each in published.items() if each])


def _claims(findings: Iterable[Finding]) -> str:
    def row(claim: Finding) -> list[str]:
        verdict = claim.verdict if claim.verdict in _VERDICTS else ""
        reason = claim.needed or claim.reason if verdict in ("", "inconclusive") else ""
        marks = ["on generated data"] * claim.illustration
        words = "; ".join(
            filter(None, [verdict and f"**{verdict}**", markdown_text(reason), *marks])
        )
        return [*map(markdown_text, (claim.text, claim.claimed, claim.measured)), words]

    return _table(["claim", "claimed", "measured [95% interval]", "verdict"], map(row, findings))


def _block(name: str, part: str = "") -> str:
    if name == "headline":
        return _headline()
    reference = Reference.published(name)
    assert reference, f"{name} has no reference results"
    claims = reference.claims.values()
    if part == "claims":
        return _claims(each for verdict in _VERDICTS for each in claims if each.verdict == verdict)
    if part == "uncompared":
        return _claims(each for each in claims if each.verdict not in _VERDICTS)
    table = reference.tables[part]
    rows = [
        [("**{}**" if c.best else "{}").format(markdown_text(c.text)) for c in row]
        for row in table.rows
        if any(cell.text != ABSENT for cell in row[1:])
    ]
    numbers = _table(list(map(markdown_text, table.header)), rows, numeric=True)
    notes = markdown_text(" ".join(table.notes))
    return f"**{markdown_text(table.title)}.** {notes}".rstrip() + f"\n\n{numbers}"


def filled(page: str) -> str:
    return _BLOCK.sub(lambda found: f"{found[1]}\n{_block(*found[2].split())}\n", page)


def record(report: Report) -> None:
    reference = Reference.of(report.results, report.tables, report.claims)
    path = Reference.path(report.results.experiment.name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(reference.model_dump_json(indent=1, exclude_defaults=True) + "\n", "utf-8")


def main(words: list[str]) -> None:
    overrides = [word for word in words if "=" in word]
    for name in (word for word in words if word not in overrides):
        report = aeroexp.reproduce(name, overrides, preset=PRESET)
        for each in report if isinstance(report, list) else [report]:
            record(each)
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
