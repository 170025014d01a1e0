"""Finished jobs on their way into the store.

In a sweep of short jobs, the store's writer draws and stores one while the next is computed.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from aeroexp.runner.launchers import settled
from aeroexp.store.completion import Completion
from aeroexp.store.store import Store


@dataclass
class _Item:
    completion: Completion
    drawing: bool
    then: Callable[[Future], None]
    future: Future | None = None  # once it has been sent


class Storing:
    def __init__(self, store: Store) -> None:
        self._store, self._items = store, list[_Item]()

    def __len__(self) -> int:
        return len(self._items)

    def add(self, completion: Completion, drawing: bool, then: Callable[[Future], None]) -> None:
        """`then` gets the future of `Completion.write`, once that is done."""
        self._items.append(_Item(completion, drawing, then))

    def send(self) -> None:
        """With a writer this does not wait, and killing the command now loses none of them."""
        for item in self._items:
            if item.future is None:
                write = partial(item.completion.write, self._store, item.drawing)
                writer = self._store.writer
                item.future = writer.submit(write) if writer else settled(write)
        while self._items and (future := self._items[0].future) and future.done():
            self._items.pop(0).then(future)

    def finish(self) -> None:
        self.send()
        while self._items and (future := self._items[0].future):
            future.exception()  # waits
            self.send()
