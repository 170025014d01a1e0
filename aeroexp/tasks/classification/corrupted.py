"""The user's own corruption, of test images."""

from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.classification.images import BY_PIXELS, Item
from aeroexp.tasks.corruption import CustomCorruption


class CorruptedImages:
    changes_training = False
    is_deterministic = True

    def __init__(self, corruption: CustomCorruption) -> None:
        self.corruption, self.conditions = corruption, corruption.conditions

    def train(self, item: Item, epoch: int) -> Item:
        return item

    def test(self, item: Item, condition: str) -> Item:
        if condition == CLEAN:
            return item
        return Item(
            item.id,
            item.key and BY_PIXELS,
            lambda: self.corruption(item.load(), condition, item.id, same_size=False),
        )
