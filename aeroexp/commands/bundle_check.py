"""`aeroexp verify BUNDLE`: whether a bundle's numbers follow from its predictions."""

import base64
import hashlib
import json
import math
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aeroexp.errors import UserError
from aeroexp.provenance import project
from aeroexp.report import format_1
from aeroexp.report.experiment import Experiment
from aeroexp.report.report import PAGE, RESULTS, Report, parse
from aeroexp.report.results import Results
from aeroexp.store.record import Record
from aeroexp.tasks.scoring import all_scores

FORMAT = 3
MANIFEST = "manifest.json"
# What a page says of the results, and the files that it holds.
_STATEMENTS = re.compile(r'<td.*?</td>|<p class="derived.*?</p>', re.DOTALL)
_DOWNLOADS = re.compile(r'data-file="([^"]*)"[^>]*?"data:[^;"]*;base64,([^"]*)"')
_MAX_UNPACKED_BYTES = 20 * 2**30


def verify(path: Path, *, trust: bool = False) -> tuple[bool, list[str]]:
    """Whether every number follows from the predictions, and lines that say so or what does not."""
    with opened(path) as (folder, manifest):
        problems, remarks = list(_altered_files(folder, manifest)), []
        try:
            claimed = (folder / "report" / RESULTS).read_bytes()
            report = Report.of(results_in(folder, claimed, trust=trust), with_figures=False)
            problems += _wrong_scores(report)
            if (content := json.loads(claimed))["format"] == 1:
                values = format_1.values_in(content), format_1.values_by_its_rules(report.results)
                problems += _mismatches(*values, RESULTS)
                problems += format_1.misprints(content, folder / "report")
                remarks = format_1.verdicts_today(content, report)
            else:
                problems += _discrepancies(report, content, folder / "report")
        except (OSError, ValueError, KeyError, TypeError) as error:
            problems.append(f"numbers: they cannot be recomputed ({error!r})")
    if problems:
        return False, [f"{path} differs", *(f"  {line}" for line in problems[:30])]
    counts = f"{len(report.tables)} table(s) and {len(report.claims)} claim(s)"
    return True, [f"identical: {counts}, recomputed from the predictions", *remarks]


@contextmanager
def opened(path: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The folder and the manifest of a bundle, zipped or not."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = path.absolute() if path.is_dir() else _unpacked(path, Path(temporary))
        if not (folder / MANIFEST).exists():
            raise UserError(f"{path} is not a bundle: it has no {MANIFEST}.")
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise UserError("This bundle was made by a newer aeroexp. Upgrade to read it.")
        yield folder, manifest


def drawing_functions(experiment: Experiment) -> list[str]:
    outputs = (*experiment.tables.values(), *experiment.figures.values())
    return [output.draw for output in outputs if output.draw]


def results_in(folder: Path, content: bytes, *, trust: bool) -> Results:
    """The bundle's runs, as the `results.json` in `content` arranges them."""
    experiment, ids = parse(content)
    if trust:  # before format 3, the modules lay in source/
        is_project = (folder / "wheels").exists()
        project.import_from(folder if is_project else folder / "source")
        project.refresh(drawing_functions(experiment))
    records = {}
    for run_id in {run_id for group in ids.values() for run_id in group}:
        if not re.fullmatch(r"\w+", run_id):
            raise UserError(f"'{run_id}' is not a run id.")
        records[run_id] = Record(run_id, (folder / "runs" / run_id).joinpath)
    groups = {pair: [records[run_id] for run_id in group] for pair, group in ids.items()}
    return Results(experiment, groups, trust=trust)


def _unpacked(path: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise UserError(f"{path} unpacks to over {_MAX_UNPACKED_BYTES >> 30} GB.")
            archive.extractall(folder)
    except zipfile.BadZipFile as error:
        raise UserError(f"{path} is not a bundle: {error}.") from error
    return folder


def _altered_files(folder: Path, manifest: dict[str, Any]) -> Iterator[str]:
    for file, expected in manifest["sha256"].items():
        path = folder / file
        if ".." in path.parts[len(folder.parts) :] or folder not in path.parents:
            yield f"outside the bundle: {file}"
        elif not path.is_file():
            yield f"missing: {file}"
        elif hashlib.sha256(path.read_bytes()).hexdigest() != expected:
            yield f"edited: {file}"


def _wrong_scores(report: Report) -> Iterator[str]:
    for run in report.results.by_id.values():
        scores = all_scores(run.task, run.predictions)
        # A metric that is newer than the run was not logged.
        scores = {name: value for name, value in scores.items() if name in run.metrics}
        logged = {name: run.metrics[name] for name in scores}
        yield from _mismatches(logged, scores, f"run {run.record.run_id[:8]}")


def _discrepancies(report: Report, claimed: dict[str, Any], folder: Path) -> Iterator[str]:
    """Anyone can update the manifest after an edit; they cannot make the numbers agree."""
    yield from _mismatches(claimed, json.loads(json.dumps(report.content())), RESULTS)
    for file, text in report.table_files().items():
        yield from _mismatches(_words((folder / file).read_text("utf-8")), _words(text), file)
    page = (folder / PAGE).read_text("utf-8")
    yield from _mismatches(_STATEMENTS.findall(page), _STATEMENTS.findall(report.page()), PAGE)
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    for file, content in _DOWNLOADS.findall(page):
        if file not in files or base64.b64decode(content) != files[file].read_bytes():
            yield f"numbers: {PAGE} holds another {file} than the bundle"


def _words(text: str) -> list[str | float]:
    """Text with its long decimals as numbers, whose last digit may differ between machines."""
    parts = re.split(r"(\d\.\d{9,}(?:e-\d+)?)", text)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def _mismatches(claimed: Any, found: Any, where: str) -> Iterator[str]:
    if isinstance(claimed, dict) and isinstance(found, dict):
        for key in {**found, **claimed}:
            yield from _mismatches(claimed.get(key), found.get(key), f"{where} {key}")
    elif isinstance(claimed, list) and isinstance(found, list) and len(claimed) == len(found):
        for index, pair in enumerate(zip(claimed, found, strict=True)):
            yield from _mismatches(*pair, f"{where}[{index}]")
    elif isinstance(claimed, float) and isinstance(found, float):
        if not math.isclose(claimed, found, rel_tol=1e-9, abs_tol=1e-12):
            yield f"numbers: {where} is {claimed}, but the predictions give {found}"
    elif claimed != found:
        yield f"numbers: {where} does not follow from the predictions"
