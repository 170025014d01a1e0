"""Trackers' result files, `.txt` and `.mat`, in the layouts that toolkits write."""

import functools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np
import yaml

from aeroexp.errors import UserError
from aeroexp.io.boxes import from_disk, read_regions
from aeroexp.io.files import as_text, files_in
from aeroexp.tasks.tracking.datasets.annotations import TEXT_SUFFIXES
from aeroexp.tasks.tracking.sequences import Target
from aeroexp.tasks.tracking.trials import Protocol, Trial

_NOT_BOXES = re.compile(r"(all_)?(times?|scores?|confidence|fps)")  # Seq_time.txt and its like


@dataclass(frozen=True)
class ResultFile:
    path: Path
    target: Target
    protocol: Protocol | None  # where its folder says


@functools.cache
def _otb_ranges() -> dict[str, list[int]]:
    """The first and last frame of the sequences that OTB's toolkit runs only a part of."""
    text = resources.files("aeroexp.conf").joinpath("dataset", "otb.yaml").read_text("utf-8")
    return {spelling(name): frames for name, frames in yaml.safe_load(text)["frame_ranges"].items()}


def find_results(folder: Path, targets: Sequence[Target]) -> dict[str, list[ResultFile]]:
    """Each tracker's files for these targets. Its name is in `Seq_Tracker`, or is its folder's."""
    by_name = _by_spelling(targets)
    found: dict[str, list[ResultFile]] = {}
    for path in files_in(folder, {*TEXT_SUFFIXES, ".mat"}, recursive=True):
        *parents, stem = map(as_text, path.relative_to(folder).with_suffix("").parts)
        if any(parent.startswith("groundtruth") for parent in parents):
            continue
        protocol: Protocol | None = None
        if parents[-2:-1] in (["tre"], ["sre"]):
            protocol = "tre" if parents[-2] == "tre" else "sre"
            target, suffix, parents = by_name.get(spelling(parents[-1])), "", parents[:-2]
        elif parents and re.fullmatch(rf"{re.escape(parents[-1])}_\d{{3}}", stem):
            # GOT-10k's and VOT's toolkits number the repetitions: Seq/Seq_001.txt.
            target, suffix, parents = by_name.get(spelling(parents[-1])), "", parents[:-1]
        else:
            target, suffix = _split_name(stem, by_name)
        if target and not _NOT_BOXES.fullmatch(suffix):
            tracker = suffix or "/".join(parents) or folder.resolve().name
            found.setdefault(tracker, []).append(ResultFile(path, target, protocol))
    if not found:
        example = targets[0].name
        raise UserError(
            f"{folder} has no results for these sequences. Expected files such as "
            f"TRACKER/{example}.txt or {example}_TRACKER.mat."
        )
    return found


def read_trials(
    tracker: str, files: Sequence[ResultFile], targets: Sequence[Target], protocols: Collection[str]
) -> list[Trial]:
    """The tracker's trials. A protocol that it has, it must have for every target."""
    trials: list[Trial] = []
    sources: dict[tuple[str, str, str], Path] = {}
    for file in files:
        for trial in _read_mat(file) if file.path.suffix.lower() == ".mat" else [_read_text(file)]:
            other = sources.setdefault((trial.target.name, trial.protocol, trial.name), file.path)
            if other != file.path:
                raise UserError(f"{other} and {file.path} are two results of one trial. Keep one.")
            trials.append(trial)
    if not any(trial.protocol == "ope" for trial in trials):  # the toolkit takes TRE's first
        firsts = [t for t in trials if t.protocol == "tre" and t.start == t.target.first_frame]
        trials += [Trial(trial.target, "ope", "", trial.start, trial.boxes) for trial in firsts]
    trials = [trial for trial in trials if trial.protocol in protocols]
    for protocol in dict.fromkeys(trial.protocol for trial in trials):
        covered = {trial.target.name for trial in trials if trial.protocol == protocol}
        if missing := [target.name for target in targets if target.name not in covered]:
            raise UserError(
                f"{tracker} has no {protocol.upper()} result for {len(missing)} of {len(targets)} "
                f"targets ({', '.join(missing[:5])}), and a score on the rest would not compare."
            )
    return trials


def spelling(name: str) -> str:
    """Toolkits write Jogging-1, Jogging.1, Jogging_1 and jogging-1."""
    return re.sub(r"[._]", "-", name.lower())


def _by_spelling(targets: Sequence[Target]) -> dict[str, Target]:
    by_name = {spelling(target.name): target for target in targets}
    if len(by_name) < len(targets):
        twice = Counter(spelling(target.name) for target in targets).most_common(1)[0][0]
        raise UserError(f"Two targets are both called {twice}, but for case or punctuation.")
    if "human4-2" in by_name:  # its sequence's only target
        by_name.setdefault("human4", by_name["human4-2"])
    return by_name


def _split_name(stem: str, by_name: dict[str, Target]) -> tuple[Target | None, str]:
    """The target that a file's name starts with, the longest one, and what follows it."""
    cuts = [len(stem), *reversed([match.start() for match in re.finditer("_", stem)])]
    for cut in cuts:
        if (target := by_name.get(spelling(stem[:cut]))) and not stem[cut + 1 :].isdigit():
            return target, stem[cut + 1 :]
    return None, ""


def _read_text(file: ResultFile) -> Trial:
    (boxes, is_vot), name = read_regions(file.path), file.path.stem
    if file.protocol != "tre":
        return _whole(file, file.protocol or "ope", name if file.protocol else "", boxes, is_vot)
    if not name.isdecimal():
        raise UserError(f"Name {file.path} after its first frame, such as 1.txt.")
    return _from(file, int(name) - 1, boxes, is_vot)


def _read_mat(file: ResultFile) -> Iterator[Trial]:
    """OTB's cell array of structs with `res` and `startFrame`, or a bare matrix of boxes."""
    from scipy.io import loadmat

    try:
        content = loadmat(file.path, simplify_cells=True)
    except Exception as error:  # the reader has many kinds
        raise UserError(f"Cannot read {file.path} ({error}). Save it with MATLAB's -v7.") from error
    variables = [value for name, value in content.items() if not name.startswith("__")]
    runs = content.get("results", variables[0] if len(variables) == 1 else None)
    runs = runs if isinstance(runs, list) else [runs if isinstance(runs, dict) else {"res": runs}]
    try:
        if kinds := {run.get("type", "rect") for run in runs} - {"rect"}:
            raise UserError(f"{file.path} holds '{kinds.pop()}' shapes. Convert them to 'rect'.")
        tracks = [np.atleast_2d(run["res"]).astype(float) for run in runs]
        if any(boxes.shape[1:] != (4,) for boxes in tracks):
            raise ValueError("not four columns")
        starts = [int(run.get("startFrame", 1)) for run in runs]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{file.path} has no `results` with `res`, a box a row.") from error
    if len(set(starts)) > 1:
        first = _whole(file, "tre", "", tracks[0]).start
        for start, boxes in zip(starts, tracks, strict=True):
            yield _from(file, first + start - starts[0], boxes)
    else:
        for number, boxes in enumerate(tracks, 1):
            yield (
                _whole(file, "sre", str(number), boxes)
                if tracks[1:]
                else _whole(file, "ope", "", boxes)
            )


def _whole(
    file: ResultFile, protocol: Protocol, name: str, boxes: np.ndarray, is_vot: bool = False
) -> Trial:
    """A trial over the whole sequence, or over the part of it that OTB's toolkit runs."""
    target, start = file.target, file.target.first_frame
    first, last = _otb_ranges().get(spelling(target.name), (1, 0))
    # The name is consulted only for a length that would else be an error.
    if first > 1 and (len(target.boxes), len(boxes)) == (last, last - first + 1):
        if target.waived is None:
            raise UserError(
                f"{file.path} has {len(boxes)} boxes for {last} frames. OTB's toolkit starts "
                f"{target.name} at frame {first}: to score as it does, add --otb-rules (in a run, "
                "dataset.otb_rules=true)."
            )
        start = first - 1
    else:
        _require_length(file, boxes, len(target.boxes))
        boxes = boxes[start:]
    return Trial(target, protocol, name, start, _in_memory(boxes, is_vot, target, start))


def _from(file: ResultFile, start: int, boxes: np.ndarray, is_vot: bool = False) -> Trial:
    target = file.target
    if not 0 <= start < len(target.boxes):
        raise UserError(f"{file.path} starts at frame {start + 1}, outside {target.name}.")
    _require_length(file, boxes, len(target.boxes) - start)
    return Trial(target, "tre", str(start + 1), start, _in_memory(boxes, is_vot, target, start))


def _in_memory(boxes: np.ndarray, is_vot: bool, target: Target, start: int) -> np.ndarray:
    """Toolkits write results in their ground truth's coordinates, but ours are always 1-based.

    So where VOT is involved, a first box that is the true one tells where the file counts from.
    """
    if is_vot or target.zero_based:
        for zero_based in (False, True):
            if np.allclose(from_disk(boxes[:1], zero_based), target.boxes[start], atol=0.01):
                return from_disk(boxes, zero_based)
    return from_disk(boxes, target.zero_based)


def _require_length(file: ResultFile, boxes: np.ndarray, frames: int) -> None:
    if len(boxes) != frames:
        raise UserError(
            f"{file.path} has {len(boxes)} boxes, where the sequence {file.target.name} has "
            f"{frames} frames to track."
        )
