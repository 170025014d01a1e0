"""`aeroexp bundle`: a report as a project, which a reviewer can check and rerun without us."""

import hashlib
import io
import json
import logging
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from aeroexp.commands import redaction
from aeroexp.commands.bundle_check import FORMAT, MANIFEST, drawing_functions, results_in
from aeroexp.commands.bundle_places import Places
from aeroexp.commands.bundle_readme import readme
from aeroexp.commands.origin import Origin
from aeroexp.commands.redaction import Rewrite, rewritten
from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.provenance import cache, project
from aeroexp.provenance.identity import some
from aeroexp.provenance.sources import Code, code_of, is_own
from aeroexp.report.report import REPORTS, RESULTS, Report, parse
from aeroexp.runner.handover import open_store
from aeroexp.store import environment
from aeroexp.store import record as stored
from aeroexp.store.record import Record, Summary
from aeroexp.store.store import MissingRun

log = logging.getLogger("aeroexp")
Files = dict[str, bytes]
_RUN_FILES = (
    *(stored.SUMMARY, stored.CONFIG, stored.DATA_HASHES, stored.SPLITS, stored.CURVES),
    *(stored.PREDICTIONS, stored.VAL_PREDICTIONS),
)
_RESULTS, _README = f"report/{RESULTS}", "README.md"


def bundle(
    name: str, output: Path | None = None, *, images: bool = False, anonymous: bool = False
) -> Path:
    name = Path(name).name.removesuffix(".yaml")
    if not (written := REPORTS / name / RESULTS).exists():
        raise UserError(f"{written} does not exist. Run `aeroexp reproduce {name}` first.")
    project.import_from(Path.cwd())
    experiment, ids = parse(written.read_bytes())
    records = _records(name, [run_id for group in ids.values() for run_id in group])
    summaries = [record.summary for record in records]
    drawing, origin = code_of(drawing_functions(experiment)), Origin.read(written.parent, summaries)
    _warn_of_what_cannot_rerun(summaries)

    # A signature would tie the author's bundles to each other.
    kept = [*_RUN_FILES, *[stored.EXHIBITS] * images, *[stored.SIGNATURE] * (not anonymous)]
    evidence = {_RESULTS: written.read_bytes()} | {
        f"runs/{record.run_id}/{file}": record.read(file)
        for record in records
        for file in (*kept, *record.summary.sources.values())
    }
    places = Places(origin, summaries, drawing)
    sources = {places.of(file): text.encode() for file, text in origin.files.items()}
    sources |= _modules(records, drawing)

    wheel_name, wheel = environment.wheel()
    own_text = b"\n".join(wheel.values()).decode(errors="replace")
    typed = [*(origin.words or []), *map("=".join, places.variables.items())]
    secrets = _secrets(sources | evidence, typed, own_text)
    trust = bool(drawing.user_files) or not all(is_own(summary.task) for summary in summaries)
    guide = readme(experiment, summaries, places, origin.words, trust=trust, secrets=bool(secrets))
    sources[_README] = guide.encode()

    # The project gets the reviewer's paths. The runs stay as they ran, unless that names someone.
    hide = redaction.hiding(secrets)
    if anonymous:
        hide = redaction.chained(
            hide, redaction.moving(places.moved), _anonymising(summaries, own_text)
        )
    files = _rewritten(sources, redaction.chained(places.move, hide))
    files |= _rewritten(evidence, hide) if anonymous or secrets else evidence
    files |= _requirements(summaries, drawing, f"wheels/{wheel_name}")
    files[f"wheels/{wheel_name}"] = _zipped(wheel)
    files |= _report(files, afresh=anonymous or bool(secrets))

    hashes = {file: hashlib.sha256(files[file]).hexdigest() for file in sorted(files)}
    manifest = {"format": FORMAT, "moved": {} if anonymous else places.moved, "sha256": hashes}
    files[MANIFEST] = json.dumps(manifest, indent=1).encode()
    output = output or Path(f"{hide(name)}.bundle.zip")
    with replacing(output) as partial:
        partial.write_bytes(_zipped(files))
    return output


def _records(name: str, run_ids: Sequence[str]) -> list[Record]:
    store = open_store()
    try:
        return [store.get(run_id) for run_id in dict.fromkeys(run_ids)]
    except MissingRun as error:
        raise UserError(f"{error} Then write the report {name} again.") from error


def _warn_of_what_cannot_rerun(summaries: Sequence[Summary]) -> None:
    then = {pair for summary in summaries for pair in summary.code.items()}
    now = code_of({module for module, _ in then if is_own(module)}).digests
    if changed := sorted({m for m, digest in then if is_own(m) and now.get(m) != digest}):
        log.warning("aeroexp has changed since these runs (%s). A rerun may differ.", some(changed))
    users = [module for module, _ in then if not is_own(module)]
    if several := sorted({module for module in users if users.count(module) > 1}):
        log.warning("The runs differ in %s. A rerun uses the last run's for all.", some(several))
    if any("a script's globals" in summary.code for summary in summaries):
        log.warning("A run whose class is in a script's __main__ cannot be rerun from the bundle.")


def _modules(records: Sequence[Record], drawing: Code) -> Files:
    """The user's modules by their paths in a project: as they ran or, for figures, as they are."""
    files = {
        project.source_path(m, path): path.read_bytes() for m, path in drawing.user_files.items()
    }
    for record in records:
        files |= {file: record.read(file) for file in record.summary.sources.values()}
    return {file.removeprefix("source/"): content for file, content in files.items()}


def _anonymising(summaries: Sequence[Summary], own_text: str) -> Rewrite:
    """A name that aeroexp's own code uses, such as `root`, is a word that a rerun may need."""
    names = redaction.names_of_authors(summaries)
    if common := redaction.occurring(names, own_text):
        log.warning(
            "Removed only from paths and machines' names, since aeroexp itself uses the word: %s.",
            ", ".join(sorted(common)),
        )
    return redaction.anonymising(names - common, summaries)


def _secrets(files: Files, words: Sequence[str], own_text: str) -> set[str]:
    names = (file for file in files if file.endswith((".py", ".yaml", RESULTS)))
    texts = {file: files[file].decode(errors="replace") for file in names}
    found = redaction.secrets_in(texts | {"command": " ".join(words)})
    if secrets := found - redaction.occurring(found, own_text):
        log.warning("%d password(s) or token(s) became %s.", len(secrets), redaction.REDACTED)
    return secrets


def _rewritten(files: Files, rewrite: Rewrite) -> Files:
    return {rewrite(file): rewritten(file, content, rewrite) for file, content in files.items()}


def _requirements(summaries: Sequence[Summary], drawing: Code, wheel: str) -> Files:
    """What only other libraries require is a constraint, since it differs between platforms."""
    versions = environment.dependencies() | drawing.versions
    for summary in summaries:
        versions |= summary.versions
    texts = {
        "requirements.txt": ["-c constraints.txt", f"./{wheel}", *environment.pins(versions)],
        "constraints.txt": environment.pins(environment.all_dependencies(versions) | versions),
    }
    return {file: "\n".join([*lines, ""]).encode() for file, lines in texts.items()}


def _report(files: Files, *, afresh: bool) -> Files:
    """Redrawn from what is packed, so that no picture or name gets in by way of the page.

    With `afresh`, no cached figure is used: it was drawn from the runs before they were rewritten.
    """
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for file, content in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)
        # Rewriting may have renamed a module. Else the user's own are used, beside their files.
        results = results_in(folder, files[_RESULTS], trust=True)
        if not afresh:
            project.import_from(Path.cwd())
            project.refresh(drawing_functions(results.experiment))
        with cache.relocated(folder / ".cache") if afresh else nullcontext():
            report = Report.of(results)
        return {f"report/{file}": content for file, content in report.files().items()}


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """Without dates, so that the same files give the same bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for file in sorted(files):
            member = zipfile.ZipInfo(file)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, files[file], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
