"""Reading what format 1 stored. Its files are never rewritten.

It named classes and functions by their modules, so this is where the old module paths are kept.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_CLASSIFICATION, _NETWORKS = "tasks.classification", "tasks.classification.networks"
_MATCHERS, _TRACKERS = "tasks.matching.methods", "tasks.tracking.methods"
_MATCHING_PAPER = "papers.scene_matching.figures"
_MOVED = {
    "io.cache": "provenance.cache",
    "io.sources": "provenance.sources",
    "runs": "runner",
    "runs.served": "commands.served",
    f"{_CLASSIFICATION}.aircraft_figures": "papers.aircraft_robustness.figures",
    f"{_NETWORKS}.backbone": f"{_NETWORKS}.pretrained.backbone",
    f"{_NETWORKS}.densenet": f"{_NETWORKS}.densenet_classifier.network",
    f"{_NETWORKS}.linear_head": f"{_NETWORKS}.pretrained.linear_head",
    f"{_NETWORKS}.spread": f"{_NETWORKS}.densenet_classifier.spread",
    "tasks.matching.figures.rotated_patches": f"{_MATCHING_PAPER}.rotated_patches",
    "tasks.matching.figures.studied_patches": f"{_MATCHING_PAPER}.studied_patches",
    "tasks.matching.figures.training_curve": f"{_MATCHING_PAPER}.training_curve",
    "tasks.matching.tables": _MATCHING_PAPER,
    f"{_MATCHERS}.bp_network": f"{_MATCHERS}.krawtchouk_bp.network",
    f"{_MATCHERS}.invariance": f"{_MATCHERS}.krawtchouk_bp.invariance",
    f"{_MATCHERS}.position_bits": f"{_MATCHERS}.krawtchouk_bp.position_bits",
    f"{_TRACKERS}.sea_kcf_scale": f"{_TRACKERS}.sea_kcf.segmenter",
    "tasks.tracking.sea_figures": "papers.sea_tracking.figures",
    "vision.alignment": f"{_MATCHERS}.structure_correlation",
    "vision.alignment.mutual_information": f"{_MATCHERS}.gradient_mi.mutual_information",
    "vision.copies": "vision.near_copies.copies",
    "vision.following": "vision.correlation_filters",
    "vision.following.appearance": f"{_TRACKERS}.sea_tracker.appearance",
    "vision.following.background_aware": f"{_TRACKERS}.sea_tracker.background_aware",
    "vision.following.camera_motion": f"{_TRACKERS}.sea_tracker.camera_motion",
    "vision.following.course": f"{_TRACKERS}.sea_tracker.motion_model",
    "vision.following.proposals": f"{_TRACKERS}.kcfdp.proposals",
    "vision.following.sliding_svm": f"{_TRACKERS}.lct.sliding_svm",
    "vision.horizon": f"{_TRACKERS}.sea_kcf.horizon",
    "vision.segmentation": f"{_TRACKERS}.sea_kcf.segmentation",
    "vision.ssim": f"{_CLASSIFICATION}.methods.ssim_buckets.ssim",
}


def moved(path: str) -> str:
    """Today's dotted path for one of format 1."""
    for old in sorted(_MOVED, key=len, reverse=True):
        if f"{path}.".startswith(f"aeroexp.{old}."):
            return f"aeroexp.{_MOVED[old]}{path.removeprefix(f'aeroexp.{old}')}"
    return path


def summary_from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    method = content["config"]["method"]
    ours = method["_target_"].startswith("aeroexp.")
    content = {key: value for key, value in content.items() if key != "test_hash"}
    settled = [key for key in content["settings"] if key.startswith("resources.")]
    return content | {
        "resources": {key.partition(".")[2]: content["settings"].pop(key) for key in settled},
        "deterministic": ours and not content["fitted"] and "seed" not in method,
        "inputs": {},
        "pixel_ranges": {},
        "source_hashes": {name: content["code"][name] for name in content["sources"]},
    }


def method_from_format_1(method: object) -> object:
    """With the attributes that have been renamed or added since."""
    if "softening" in (choice := getattr(getattr(method, "choice_", None), "__dict__", {})):
        choice["logit_scale"] = choice.pop("softening")
    if type(method).__name__ == "SsimBucketSvm":
        vars(method)["solver"] = "gram"
    return method


class OldImports:
    """Finds the old modules for a format-1 run's pickle and source, and for its exported model."""

    wanted = False  # until such a run is loaded

    @classmethod
    def find_spec(cls, name: str, *_: object) -> ModuleSpec | None:
        if not name.startswith("aeroexp.") or moved(name) == name:
            return None
        in_a_model = any(Path(folder, "..", "MLmodel").exists() for folder in sys.path)
        return ModuleSpec(name, cls) if cls.wanted or in_a_model else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(moved(module.__name__))
