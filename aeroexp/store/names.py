"""The stable names under which aeroexp's own classes and functions are stored.

A name never changes. When code moves, or an attribute is renamed, only its entry here does.
"""

from collections.abc import Callable
from typing import Any

_IN_PACKAGES = {
    "tasks.classification": {
        "classification": "task.Classification",
        "corruptions": "augmentation.Corruptions",
        "transforms": "transforms.Transforms",
        "aircraft_synthetic": "datasets.aircraft_synthetic.AircraftSynthetic",
        "caltech101": "datasets.caltech101.Caltech101",
        "image_csv": "datasets.image_csv.ImageCsv",
        "image_folder": "datasets.image_folder.ImageFolder",
        "spacecraft_synthetic": "datasets.spacecraft_synthetic.SpacecraftSynthetic",
        "voc2007": "datasets.voc2007.Voc2007",
        "estimator": "methods.estimator.OnFeatures",
        "pixels": "methods.features.Pixels",
        "hog": "methods.features.Hog",
        "dense_sift": "methods.features.DenseSift",
        "linear_svm": "methods.linear_svm.LinearSvm",
        "sift_hu_svm": "methods.sift_hu_svm.SiftHuSvm",
        "hu_moments": "methods.sift_hu_svm.WithHuMoments",
        "ssim_bucket_svm": "methods.ssim_bucket_svm.SsimBucketSvm",
        "kmeans": "methods.ssim_buckets.SsimBuckets",
        "svm": "methods.svm.Svm",
        "network": "networks.classifier.NetworkClassifier",
        "densenet": "networks.densenet_classifier.DenseNetClassifier",
        "pretrained": "networks.pretrained.Pretrained",
        "head_choice": "networks.pretrained.linear_head.Choice",
    },
    "tasks.matching": {
        "matching": "task.Matching",
        "patch_rotation": "augmentation.PatchRotation",
        "pair_folder": "datasets.folder.PairFolder",
        "pairs_synthetic": "datasets.synthetic.SyntheticPairs",
        "gradient_mi": "methods.gradient_mi.GradientMI",
        "krawtchouk_bp": "methods.krawtchouk_bp.KrawtchoukBP",
        "bp_network": "methods.krawtchouk_bp.network.BPNetwork",
        "position_bits": "methods.krawtchouk_bp.position_bits.PositionBits",
        "krawtchouk_search": "methods.krawtchouk_search.KrawtchoukSearch",
        "ncc": "methods.ncc.NCC",
        "nearest_patch": "methods.nearest_patch.NearestPatch",
        "structure_correlation": "methods.structure_correlation.StructureCorrelation",
        "wavelet_hu": "methods.wavelet_hu.WaveletHu",
    },
    "tasks.tracking": {
        "tracking": "task.Tracking",
        "sea_shake": "augmentation.SeaShake",
        "sequence_folder": "datasets.folders.SequenceFolder",
        "sea_synthetic": "datasets.synthetic.SeaSynthetic",
        "dsst": "methods.dsst.Dsst",
        "hybrid_tracker": "methods.hybrid_tracker.HybridTracker",
        "kcf": "methods.kcf.Kcf",
        "kcfdp": "methods.kcfdp.Kcfdp",
        "lct": "methods.lct.Lct",
        "nanotrack": "methods.opencv.NanoTrack",
        "opencv_tracker": "methods.opencv.OpenCvTracker",
        "precomputed": "methods.precomputed.Precomputed",
        "samf": "methods.samf.Samf",
        "sea_kcf": "methods.sea_kcf.SeaKcf",
        "segmenter": "methods.sea_kcf.segmenter.Segmenter",
        "sea_tracker": "methods.sea_tracker.SeaTracker",
        "vittrack": "methods.opencv.VitTrack",
    },
    "tasks": {"custom_corruption": "corruption.CustomCorruption"},
}
# A figure or a table is stored as GROUP/FUNCTION.
_FIGURES = {
    "classification": "tasks.classification.figures",
    "matching": "tasks.matching.figures",
    "tracking": "tasks.tracking.figures",
    "aircraft_robustness": "papers.aircraft_robustness.figures",
    "scene_matching": "papers.scene_matching.figures",
    "sea_tracking": "papers.sea_tracking.figures",
}
PATHS = {
    name: f"aeroexp.{package}.{path}"
    for package, paths in _IN_PACKAGES.items()
    for name, path in paths.items()
}
NAMES = {path: name for name, path in PATHS.items()}

# What a fitted object holds besides its constructor's arguments: a version, and the attribute that
# has each stored value. Raise the version when a stored value changes its meaning.
_CLASSES = {"classes": "classes_"}
_FEATURES = {**_CLASSES, "features": "features", "times": "times_"}
_SVM = {**_FEATURES, "svm": "machine"}
_TORCH = {**_CLASSES, "multi_label": "multi_label_", "views": "views_"}
_NETWORK = {**_TORCH, "network": "network_", "validation_accuracies": "accuracies_"}
_HEAD = {"size": "size_", "choice": "choice_", "weight": "weight_", "bias": "bias_"}
_PCA = {"mean": "mean_", "explained": "explained_", "axes": "axes_", "scales": "scales_"}
STATES: dict[str, tuple[int, dict[str, str]]] = {
    "estimator": (1, {**_FEATURES, "models": "models_", "multi_label": "multi_label_"}),
    "dense_sift": (1, {"codebook": "codebook_", "codebook_key": "codebook_key_"}),
    "linear_svm": (1, {"weights": "weights_", "bias": "bias_"}),
    "svm": (1, _SVM),
    "sift_hu_svm": (1, _SVM),
    "hu_moments": (1, {"mean": "mean_", "scale": "scale_"}),
    "kmeans": (1, {**_CLASSES, "centroids": "centroids_", "shares": "shares_"}),
    "ssim_bucket_svm": (1, {**_FEATURES, "buckets": "buckets", "svms": "machines_"}),
    "network": (1, {**_NETWORK, "normalisation": "normalisation_"}),
    "densenet": (1, _NETWORK),
    "pretrained": (1, {**_TORCH, **_HEAD, "tuned": "tuned_", "embedding": "embedding_version_"}),
    "krawtchouk_bp": (1, {**_PCA, "bits": "bits_"}),
    "bp_network": (1, {"layers": "layers_", "error": "error_", "epochs": "epochs_"}),
    "nearest_patch": (1, {"descriptors": "descriptors_", "positions": "positions_"}),
}
_MARK = "aeroexp/"


def path_of(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


def stable_name(path: str) -> str:
    """`aeroexp/svm` or `aeroexp/tracking/plots`. Anyone else's path stays as it is."""
    module, _, function = path.removeprefix("aeroexp.").rpartition(".")
    figures = [f"{group}/{function}" for group, its in _FIGURES.items() if its == module]
    name = NAMES.get(path) or next(iter(figures), None)
    return _MARK + name if name and path.startswith("aeroexp.") else path


def todays_path(name: str) -> str:
    if not name.startswith(_MARK):
        return name
    group, _, function = name.removeprefix(_MARK).partition("/")
    if function and group in _FIGURES:
        return f"aeroexp.{_FIGURES[group]}.{function}"
    return PATHS.get(group, name)


def renamed(content: Any, rename: Callable[[str], str], key: str = "") -> Any:
    """A run's or an experiment's JSON, with `rename` applied to each class and function in it."""
    if isinstance(content, dict):
        return {name: renamed(value, rename, str(name)) for name, value in content.items()}
    if isinstance(content, list):
        return [renamed(value, rename) for value in content]
    names_code = key.endswith("_target_") or key in ("task", "draw")
    return rename(content) if names_code and isinstance(content, str) else content
