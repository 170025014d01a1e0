"""Classification's words."""

from aeroexp.tasks.classification.augmentation import Corruptions
from aeroexp.tasks.metrics import Metric
from aeroexp.tasks.vocabulary import Kind, Vocabulary

VOCABULARY = Vocabulary(
    unit="independent image",
    kinds={
        Corruptions: {
            "occlusion": Kind("Occlusion {} px", "Side of the occlusion (px)"),
            "blur": Kind("Blur {} px", "Length of the blur (px)"),
            "gaussian": Kind("Gaussian noise {}", "Variance of Gaussian noise", 100),
            "salt_pepper": Kind("Salt and pepper {}", "Density of salt and pepper", 100),
        }
    },
    own_metrics={
        "spread": Metric(
            "Within-class variance",
            higher_is_better=False,
            meaning="the share of the features' variance that lies within classes",
        ),
        "early_accuracy": Metric(
            "Early accuracy", meaning="validation accuracy in the first quarter of training"
        ),
        "accuracy_swing": Metric(
            "Swing in accuracy",
            higher_is_better=False,
            meaning="the range of validation accuracy in the last quarter of training",
        ),
    },
)
