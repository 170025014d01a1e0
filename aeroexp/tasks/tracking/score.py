"""`aeroexp score`: OTB's measures for result files, with no frames and no store."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from aeroexp.errors import UserError
from aeroexp.io.files import as_text, files_in
from aeroexp.tasks.tracking.datasets.annotations import (
    TEXT_SUFFIXES,
    annotated_folders,
    mark_absent,
    read_target,
    read_targets,
)
from aeroexp.tasks.tracking.otb_scores import judge, metric_name, precision, success
from aeroexp.tasks.tracking.results import find_results, read_trials
from aeroexp.tasks.tracking.sequences import Target
from aeroexp.tasks.tracking.trials import PROTOCOLS, Trial


def score(
    groundtruth_dir: Path, results_dir: Path, *, otb_rules: bool = False
) -> dict[str, dict[str, float]]:
    """`{tracker: {metric: value}}`, under each protocol that the tracker has files for."""
    targets = ground_truth(Path(groundtruth_dir))
    if otb_rules:
        targets = [target.with_otb_rules() for target in targets]
    return {
        tracker: _scores(read_trials(tracker, files, targets, PROTOCOLS))
        for tracker, files in sorted(find_results(Path(results_dir), targets).items())
    }


def ground_truth(folder: Path) -> list[Target]:
    """From sequence folders, or a box file a target."""
    sequences = annotated_folders(folder).items()
    targets = [target for sequence in sequences for target in read_targets(*sequence)]
    for path in [] if targets else files_in(folder, TEXT_SUFFIXES):
        targets.append(read_target(as_text(path.stem), path))
        if (folder / "absent").is_dir():  # as in LaSOT's toolkit
            mark_absent(targets[-1], folder / "absent" / path.name)
    if not targets:
        raise UserError(f"{folder} has neither SEQUENCE.txt nor SEQUENCE/groundtruth_rect.txt.")
    for target in targets:
        if not target.present.any():
            raise UserError(f"The ground truth of {target.name} in {folder} has no box.")
    return targets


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
