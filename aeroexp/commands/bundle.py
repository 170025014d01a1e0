"""`aeroexp bundle` and `aeroexp verify BUNDLE`: a report that a reviewer can check without us."""

import hashlib
import json
import math
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.provenance import project
from aeroexp.provenance.sources import code_of
from aeroexp.report import format_1
from aeroexp.report.report import RESULTS, Report, parse
from aeroexp.report.results import Results
from aeroexp.runner.handover import open_store
from aeroexp.store import record as stored
from aeroexp.store.record import Record
from aeroexp.store.store import MissingRun
from aeroexp.tasks.scoring import all_scores

FORMAT = 2
_MANIFEST = "manifest.json"
_RUN_FILES = (
    *(stored.SUMMARY, stored.CONFIG, stored.DATA_HASHES, stored.SPLITS, stored.CURVES),
    *(stored.PREDICTIONS, stored.VAL_PREDICTIONS, stored.SIGNATURE),
)
_CELLS = re.compile(r"<td.*?</td>", re.DOTALL)
_MAX_UNPACKED_BYTES = 20 * 2**30


def bundle(name: str, output: Path | None = None, *, images: bool = False) -> Path:
    name = Path(name).name.removesuffix(".yaml")
    if not (written := Path("reports", name, RESULTS)).exists():
        raise UserError(f"{written} does not exist. Run `aeroexp reproduce {name}` first.")
    project.import_from(Path.cwd())
    experiment, ids = parse(written.read_bytes())
    store = open_store()
    files: dict[str, bytes] = {}
    versions: set[tuple[str, str]] = set()
    for run_id in {run_id for group in ids.values() for run_id in group}:
        try:
            record = store.get(run_id)
        except MissingRun as error:
            raise UserError(f"{error} Then write the report {name} again.") from error
        names = [*_RUN_FILES, *record.summary.sources.values(), *([stored.EXHIBITS] * images)]
        files |= {f"runs/{run_id}/{file}": record.read(file) for file in names}
        versions |= {*record.summary.versions.items(), ("aeroexp", record.summary.aeroexp_version)}
    not_for_pip = {"python", "aeroexp"}
    pins = [f"{'# ' * (name in not_for_pip)}{name}=={v}\n" for name, v in sorted(versions)]
    files["requirements.txt"] = "".join(pins).encode()
    drawing = [out.draw for out in (*experiment.tables.values(), *experiment.figures.values())]
    for module, path in code_of(filter(None, drawing)).user_files.items():
        files[project.source_path(module, path)] = path.read_bytes()

    with tempfile.TemporaryDirectory() as temporary:
        # Redrawn from what is packed, so that no picture gets in by way of the page.
        folder = Path(temporary)
        for file, content in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)
        report = Report.of(_results(folder, written.read_bytes(), trust=True))
        files |= {f"report/{file}": content for file, content in report.files().items()}
    hashes = {file: hashlib.sha256(files[file]).hexdigest() for file in sorted(files)}
    files[_MANIFEST] = json.dumps({"format": FORMAT, "sha256": hashes}, indent=1).encode()
    output = output or Path(f"{name}.bundle.zip")
    with (
        replacing(output) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for file in sorted(files):
            archive.writestr(file, files[file])
    return output


def verify(path: Path, *, trust: bool = False) -> tuple[bool, list[str]]:
    """Whether every number follows from the predictions, and lines that say so or what does not."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = path if path.is_dir() else _unpacked(path, Path(temporary))
        if not (folder / _MANIFEST).exists():
            raise UserError(f"{path} is not a bundle: it has no {_MANIFEST}.")
        problems, remarks = list(_altered_files(folder)), []
        try:
            if trust:
                project.import_from(folder / "source")
            claimed = (folder / "report" / RESULTS).read_bytes()
            report = Report.of(_results(folder, claimed, trust=trust), with_figures=False)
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


def _unpacked(path: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise UserError(f"{path} unpacks to over {_MAX_UNPACKED_BYTES >> 30} GB.")
            archive.extractall(folder)
    except zipfile.BadZipFile as error:
        raise UserError(f"{path} is not a bundle: {error}.") from error
    return folder


def _results(folder: Path, content: bytes, *, trust: bool) -> Results:
    experiment, ids = parse(content)
    records = {}
    for run_id in {run_id for group in ids.values() for run_id in group}:
        if not re.fullmatch(r"\w+", run_id):
            raise UserError(f"'{run_id}' is not a run id.")
        records[run_id] = Record(run_id, (folder / "runs" / run_id).joinpath)
    groups = {pair: [records[run_id] for run_id in group] for pair, group in ids.items()}
    return Results(experiment, groups, trust=trust)


def _altered_files(folder: Path) -> Iterator[str]:
    manifest = json.loads((folder / _MANIFEST).read_bytes())
    if manifest["format"] > FORMAT:
        raise UserError("This bundle was made by a newer aeroexp. Upgrade to read it.")
    present = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    for file, expected in manifest["sha256"].items():
        if file not in present:
            yield f"missing: {file}"
        elif hashlib.sha256(present[file].read_bytes()).hexdigest() != expected:
            yield f"edited: {file}"


def _wrong_scores(report: Report) -> Iterator[str]:
    for run in report.results.by_id.values():
        scores = all_scores(run.task, run.predictions)
        logged = {name: run.metrics.get(name) for name in scores}
        yield from _mismatches(logged, scores, f"run {run.record.run_id[:8]}")


def _discrepancies(report: Report, claimed: dict[str, Any], folder: Path) -> Iterator[str]:
    """Anyone can update the manifest after an edit; they cannot make the numbers agree."""
    yield from _mismatches(claimed, json.loads(json.dumps(report.content())), RESULTS)
    for file, text in report.table_files().items():
        yield from _mismatches(_words((folder / file).read_text("utf-8")), _words(text), file)
    page = (folder / "index.html").read_text("utf-8")
    yield from _mismatches(_CELLS.findall(page), _CELLS.findall(report.page()), "index.html")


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
