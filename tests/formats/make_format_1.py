"""How `format_1.tar.xz` was made, by commit f0e1cd7. It is a record: never remake the archive.

The archive is a project with a store, a report and a bundle, all from generated data.
`expected.json` has what that commit answered for the files in `inputs/`.
"""

import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

import pandas as pd
import torch
import transformers

import aeroexp
from aeroexp.commands.bundle import bundle
from aeroexp.commands.compare import compare
from aeroexp.commands.use import predict
from aeroexp.io.boxes import format_boxes, read_boxes
from aeroexp.io.images import write_image
from aeroexp.tasks.classification.datasets.spacecraft_synthetic import SpacecraftSynthetic
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic

CRAFT = "dataset=image_folder dataset.root=images hardware_profile.precision=fp32"
SIFT = "+method.feature_options={words:4,dimensions:8,sizes:[56]}"
BLUR = (
    "augmentation=corruptions augmentation.size=32 augmentation.occlusion=[8] "
    "augmentation.conditions=[clean,blur_5] augmentation.validation_conditions=[clean,blur_5]"
)
TINY = "method.size=32 method.epochs=2 method.bottleneck=2 method.feature_width=4"
PAIRS = "dataset=pairs_synthetic dataset.count=3 dataset.frames=6 dataset.size=[96,72]"
PAIRS += " dataset.patch_size=32 dataset.patches=2 dataset.protocol=known"
SEA = "dataset=sea_synthetic dataset.videos=2 dataset.frames=8 dataset.height=90"
RUNS = {
    "kmeans": f"{CRAFT} method=kmeans",
    "svm": f"{CRAFT} method=svm method.features=hog +method.feature_options.size=32",
    "ssim_bucket_svm": f"{CRAFT} method=ssim_bucket_svm method.buckets=2 {SIFT}",
    "sift_hu_svm": f"{CRAFT} method=sift_hu_svm method.laps=1 {SIFT} {BLUR}",
    "estimator": f"{CRAFT} method=estimator method.features=pixels +method.feature_options.size=8",
    "bare_estimator": f"{CRAFT} method=tree",
    "own_class": f"{CRAFT} method=my_method",
    "own_module": f"{CRAFT} method=small_cnn method.epochs=2 method.network.width=2",
    "densenet_hog_center": f"{CRAFT} method=densenet_hog_center {TINY}",
    "pretrained": f"{CRAFT} method=pretrained method.backbone=backbone",
    "fine_tuned": f"{CRAFT} method=pretrained method.backbone=backbone method.finetune_epochs=1",
    "krawtchouk_bp": f"{PAIRS} method=krawtchouk_bp method.network.epochs=300",
    "nearest_patch": f"{PAIRS} method=nearest_patch",
    "structure_correlation": f"{PAIRS} method=structure_correlation augmentation=patch_rotation",
    "own_matcher": f"{PAIRS} method=edge_matcher",
    "kcf": f"{SEA} method=kcf",
    "sea_kcf": f"{SEA} method=sea_kcf",
    "sea_tracker": f"{SEA} method=sea_tracker",
    "own_tracker": f"{SEA} method=template_tracker",
}
STUDY = """
title: A study
seeds: [0, 1]
methods:
  kmeans: {}
  svm: {method.features: hog, +method.feature_options.size: 32}
  my_method: {}
datasets:
  craft: {dataset: image_folder, dataset.root: images, hardware_profile.precision: fp32}
tables:
  scores: {title: Scores, metrics: [accuracy, map, val/accuracy]}
  paired: {title: Differences, metrics: [map], paired: true}
  times: {title: Times, metrics: [fit_seconds], relative_to: svm}
figures:
  matrix: {title: Confusion, draw: aeroexp.tasks.classification.figures.confusion_matrix}
claims:
  lead: {text: The SVM leads., measure: "map(svm, craft) - map(kmeans, craft)", above: 0}
  useful: {text: It beats chance., measure: "accuracy(svm, craft)", above: 0.2}
"""
SEA_STUDY = """
title: A study with a paper's own table and figure
seeds: [0]
methods:
  sea_kcf: {}
datasets:
  sea: {dataset: sea_synthetic, dataset.videos: 2, dataset.frames: 8, dataset.height: 90}
tables:
  scores: {title: Scores, metrics: [success_auc]}
  targets: {title: Targets, draw: aeroexp.tasks.tracking.figures.per_target}
figures:
  horizon: {title: Horizon, draw: aeroexp.tasks.tracking.sea_figures.horizons}
"""
PAIR_STUDY = """
title: A study with a paper's own table
seeds: [0]
methods:
  nearest_patch: {}
datasets:
  known: {dataset: pairs_synthetic, dataset.count: 3, dataset.frames: 6, dataset.size: [96, 72],
    dataset.patch_size: 32, dataset.patches: 2, dataset.protocol: known}
tables:
  places: {title: Places, draw: aeroexp.tasks.matching.tables.positions}
"""


def write_project(checkout):
    shutil.copytree(checkout / "examples", ".", dirs_exist_ok=True)
    shutil.copytree(checkout / "aeroexp/template", ".", dirs_exist_ok=True)
    shutil.rmtree("experiments")
    Path("conf/method/tree.yaml").write_text("_target_: sklearn.tree.DecisionTreeClassifier\n")
    Path("experiments").mkdir()
    for name, text in {"study": STUDY, "sea_study": SEA_STUDY, "pair_study": PAIR_STUDY}.items():
        Path(f"experiments/{name}.yaml").write_text(text)

    craft = SpacecraftSynthetic(10, 0, 1, size=32)
    for item, label, part in craft.table[["item", "label", "part"]].to_numpy():
        name = f"images/{label}/{Path(item).name}" if part == "train" else f"inputs/images/{label}"
        write_image(Path(f"{name}.png"), craft.item(item).load())
    [(visible, infrared)] = SyntheticPairs(size=(96, 72)).scenes()[0].frames([0])
    write_image(Path("inputs/scene.png"), visible)
    write_image(Path("inputs/patch.png"), infrared[20:52, 30:62])
    [sequence] = SeaSynthetic(1, 4, 90).sequences()
    for number, frame in enumerate(sequence.frames()):
        write_image(Path(f"inputs/clip/{number}.png"), frame)

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Dinov2Config(image_size=32, patch_size=8, initializer_range=0.2, **sizes)
    transformers.Dinov2Model(config).save_pretrained("backbone")
    Path("backbone/preprocessor_config.json").write_text('{"crop_size": 32}')
    return format_boxes(sequence.targets[0].boxes[:1]).strip()


def answers(run, overrides, box):
    words = ["inputs/images"]
    if overrides.startswith(PAIRS):
        words = ["inputs/patch.png", "reference=inputs/scene.png"]
    elif overrides.startswith(SEA):
        words = ["inputs/clip", f"box={box}"]
    file = predict(run.run_id, Path(words[0]), words[1:])[0]
    table = pd.read_csv(file) if file.suffix == ".csv" else pd.DataFrame(read_boxes(file))
    return {"words": words, "answers": json.loads(table.to_json(orient="values"))}


def main(checkout, archive):
    box = write_project(checkout)
    expected = {"runs": {}}
    for name, overrides in RUNS.items():
        run = aeroexp.run(overrides.split())
        found = {"run_id": run.run_id, "metrics": run.metrics}
        expected["runs"][name] = found | answers(run, overrides, box)
    for name in ("study", "sea_study", "pair_study"):
        aeroexp.reproduce(name)
        bundle(name)
    runs = aeroexp.sweep(f"{CRAFT} method=kmeans,my_method seed=0,1".split())
    table = compare().tables["table1"]
    expected["sweep"] = [run.run_id for run in runs]
    expected["compare"] = {row[0].text: [cell.mean for cell in row[1:]] for row in table.rows}
    Path("expected.json").write_text(json.dumps(expected, indent=1))

    def kept(member):
        """Figures are the bulk of the files, and aeroexp never reads them back."""
        folders = {"__pycache__", "predictions", "claims", "figures"}
        left_out = folders & set(Path(member.name).parts)
        return None if left_out else member.replace(uname="", gname="", deep=False)

    with tarfile.open(archive, "w:xz", preset=9) as tar:
        tar.add(".", filter=kept)


if __name__ == "__main__":
    os.environ["LOGNAME"] = "researcher"  # MLflow records it
    main(Path(sys.argv[1]), Path(sys.argv[2]))
