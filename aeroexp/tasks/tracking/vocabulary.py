"""Tracking's words."""

from aeroexp.tasks.metrics import Metric
from aeroexp.tasks.vocabulary import Vocabulary

_OTB_ATTRIBUTES = {
    "IV": "Illumination variation",
    "SV": "Scale variation",
    "OCC": "Occlusion",
    "DEF": "Deformation",
    "MB": "Motion blur",
    "FM": "Fast motion",
    "IPR": "In-plane rotation",
    "OPR": "Out-of-plane rotation",
    "OV": "Out of view",
    "BC": "Background clutter",
    "LR": "Low resolution",
}
_MAPS = {"i_a": "colour map", "i_b": "edge map", "product": "product"}

VOCABULARY = Vocabulary(
    unit="video",
    names={"shake": "Camera shake"}
    | {code: f"{words} ({code})" for code, words in _OTB_ATTRIBUTES.items()},
    own_metrics={"em_iterations": Metric("Iterations of EM", digits=1, ranked=False)}
    | {
        f"outline_f_{name}": Metric(
            f"Outline of the {words}", meaning="the boundary F-measure against the true mask"
        )
        for name, words in _MAPS.items()
    },
)
