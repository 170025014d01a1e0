"""An augmentation applied to images, each with a cache key that says how it was made."""

from collections.abc import Iterable

from aeroexp.provenance.sources import settings_digest
from aeroexp.tasks.classification.images import Images, derived
from aeroexp.tasks.classification.protocols import Augmentation
from aeroexp.tasks.contracts import original


def for_training(augmentation: Augmentation, images: Images) -> Images:
    """The images, whose `epoch(n)` draws each afresh."""
    maker = settings_digest(original(augmentation))
    return Images(
        images.items, lambda item, n: derived(augmentation.train(item, n), item, maker, n)
    )


def for_testing(
    augmentation: Augmentation | None, images: Images, conditions: Iterable[str]
) -> Images:
    """Each image under its own condition."""
    if augmentation is None:
        return images
    maker = settings_digest(original(augmentation))
    pairs = zip(images.items, conditions, strict=True)
    return Images(derived(augmentation.test(item, c), item, maker, c) for item, c in pairs)
