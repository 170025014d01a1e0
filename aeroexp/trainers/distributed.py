"""One training on several devices.

Lightning's DDP would start the whole command again for each further device. Here this process is
rank 0, and each other rank is a process that is handed nothing but the training.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import cloudpickle
import torch
from lightning_fabric.plugins.environments.lightning import find_free_network_port
from pytorch_lightning.plugins.environments import LightningEnvironment

_WORKER = (
    "import pickle, sys; sys.path[:], call = pickle.load(sys.stdin.buffer); pickle.loads(call)()"
)


class Ranks(LightningEnvironment):
    """It also keeps Lightning from taking over a SLURM job's tasks and signals."""

    def __init__(self, rank: int = 0) -> None:
        super().__init__()
        self._rank, self._port = rank, 0

    creates_processes_externally = True
    main_address = "127.0.0.1"

    @property
    def main_port(self) -> int:
        self._port = self._port or find_free_network_port()
        return self._port

    def local_rank(self) -> int:
        return self._rank

    def node_rank(self) -> int:
        return 0

    @contextmanager
    def others(self, count: int, train: Callable[["Ranks"], None]) -> Iterator[None]:
        """While the block runs, `train` runs in `count` further processes."""
        workers, environment = [], os.environ.copy()
        try:
            for rank in range(1, count + 1):
                (other := Ranks(rank))._port = self.main_port
                call = cloudpickle.dumps(lambda other=other: train(other))
                workers.append(
                    subprocess.Popen([sys.executable, "-c", _WORKER], stdin=subprocess.PIPE)
                )
                assert workers[-1].stdin
                with workers[-1].stdin as pipe:
                    pickle.dump((sys.path, call), pipe)
            yield
            for worker in workers:
                with suppress(subprocess.TimeoutExpired):
                    worker.wait(30)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
            if workers and torch.distributed.is_initialized():
                torch.distributed.destroy_process_group()
            for name in os.environ.keys() - environment.keys() if workers else ():
                del os.environ[name]
