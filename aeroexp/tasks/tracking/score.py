"""`aeroexp score`: OTB's measures for result files, with no frames and no store."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from aeroexp.errors import UserError
from aeroexp.io.boxes import read_boxes
from aeroexp.io.files import files_in
from aeroexp.tasks.tracking.datasets.annotations import (
    TEXT_SUFFIXES,
    annotated_folders,
    read_targets,
)
from aeroexp.tasks.tracking.otb_scores import judge, metric_name, precision, success
from aeroexp.tasks.tracking.protocols import PROTOCOLS, Trial
from aeroexp.tasks.tracking.results import find_results, otb_sequences, read_trials, spelling
from aeroexp.tasks.tracking.sequences import Target


def score(groundtruth_dir: Path, results_dir: Path) -> dict[str, dict[str, float]]:
    """`{tracker: {metric: value}}`, under each protocol that the tracker has files for."""
    targets = ground_truth(Path(groundtruth_dir))
    return {
        tracker: _scores(read_trials(tracker, files, targets, PROTOCOLS))
        for tracker, files in sorted(find_results(Path(results_dir), targets).items())
    }


def ground_truth(folder: Path) -> list[Target]:
    """From sequence folders, or a box file a target. OTB's rules apply if all are OTB's."""
    tracks: dict[str, np.ndarray] = {}
    for name, sequence in annotated_folders(folder).items():
        tracks |= read_targets(name, sequence)
    tracks = tracks or {path.stem: read_boxes(path) for path in files_in(folder, TEXT_SUFFIXES)}
    if not tracks:
        raise UserError(f"{folder} has neither SEQUENCE.txt nor SEQUENCE/groundtruth_rect.txt.")
    for name, boxes in tracks.items():
        if np.isnan(boxes).all():
            raise UserError(f"The ground truth of {name} in {folder} has no box.")
    otb = {name.lower() for name in otb_sequences()}
    is_otb = all(spelling(name).partition("-")[0] in otb for name in tracks)
    return [(Target.with_otb_rules if is_otb else Target)(*track) for track in tracks.items()]


def _scores(trials: list[Trial]) -> dict[str, float]:
    scores = {}
    for protocol in PROTOCOLS:
        frames = defaultdict(list)
        for trial in trials:
            if trial.protocol == protocol:
                _, overlaps, errors = judge(trial)
                frames[trial.target.name].append([success(overlaps), precision(errors)])
        if frames:
            means = np.mean([np.nanmean(np.hstack(own), axis=1) for own in frames.values()], axis=0)
            for measure, mean in zip(("success_auc", "precision_at_20"), means, strict=True):
                scores[metric_name(protocol, measure)] = float(mean)
    return scores
