"""Hardware profiles: what they set, and what they measure."""

import functools
import os
import platform
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveFloat, PositiveInt

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.resources import Resources

_GPU_DRIVERS = (Path("/dev/nvidiactl"), Path("/dev/dxg"), Path("/dev/kfd"))


@dataclass(frozen=True)
class Profile:
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    threads: PositiveInt | Literal["auto"] = "auto"
    max_memory_mb: PositiveFloat | None = None
    max_latency_ms: PositiveFloat | None = None

    def resolve(self, uses_torch: bool, allotted: int | None = None) -> Resources:
        """Settle each `auto` for this machine, or for the cores of it that a job was `allotted`.

        Thread counts change rounding, so they never depend on how many jobs run side by side:
        `auto` gives torch every core and other libraries one, and spreads images over the rest.
        """
        available = min(allotted or cores(), cores())
        workers = available if self.threads == "auto" else min(self.threads, cores())
        threads = workers if uses_torch or self.threads != "auto" else 1
        on_gpu = self.device == "cuda" or (self.device == "auto" and uses_torch and has_gpu())
        found = Resources("cuda" if on_gpu else "cpu", "fp32", threads, workers)
        if self.precision != "auto":
            return replace(found, precision=self.precision)
        if on_gpu:
            return replace(found, precision=_gpu_precision() or "fp32")
        native_bf16 = "avx512_bf16" in _cpu_info() or "amx_bf16" in _cpu_info()
        return replace(found, precision="bf16" if uses_torch and native_bf16 else "fp32")

    def budgets(self, metrics: Mapping[str, float]) -> dict[str, str]:
        """`met` or `missed` for each budget that the profile sets, with the two numbers."""
        limits = {"peak_memory_mb": self.max_memory_mb, "latency_ms_p95": self.max_latency_ms}
        return {
            name: f"{'met' if metrics[name] <= limit else 'missed'} "
            f"({metrics[name]:.1f} against {limit:g})"
            for name, limit in limits.items()
            if limit is not None and name in metrics
        }


@functools.cache
def cores() -> int:
    from joblib import cpu_count  # it honours affinity and container limits

    return min(cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK") or cpu_count()))


def require_hardware(needs: Resources) -> None:
    """Ask this only on the machine that will run the job."""
    if needs.device == "cuda" and not has_gpu():
        raise UserError(
            f"torch finds no CUDA device on {platform.node()}. Use hardware_profile=cpu."
        )
    if needs.precision == "fp16" and needs.device != "cuda":
        raise UserError("fp16 needs a GPU. Use hardware_profile.precision=fp32 or bf16.")


@functools.cache
def _cpu_info() -> str:
    info = Path("/proc/cpuinfo")
    return info.read_text().partition("\n\n")[0] if info.exists() else ""


def has_gpu() -> bool:
    return _gpu_precision() is not None


def gpus() -> list[str]:
    """The cards that this process may use, as `CUDA_VISIBLE_DEVICES` names them."""
    if not has_gpu():
        return []
    import torch

    count, chosen = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return (
        [name.strip() for name in chosen.split(",")][:count]
        if chosen
        else [*map(str, range(count))]
    )


@contextmanager
def gpu_use(needs: Resources) -> Iterator[dict[str, str | int]]:
    """After the block it holds the card's name, its memory, and the most that torch had in use."""
    found: dict[str, str | int] = {}
    if needs.device != "cuda":
        yield found
        return
    import torch

    card = torch.cuda.get_device_properties(torch.cuda.current_device())
    torch.cuda.reset_peak_memory_stats()
    yield found
    found["gpu"], found["gpu_memory_mb"] = card.name, card.total_memory // 2**20
    found["gpu_peak_memory_mb"] = torch.cuda.max_memory_allocated() // 2**20


@functools.cache
def _gpu_precision() -> Literal["bf16", "fp16"] | None:
    """The GPU's best mixed precision, or None without one. Asks torch only if a driver is there."""
    if sys.platform == "linux" and not any(map(Path.exists, _GPU_DRIVERS)):
        return None
    import torch

    if not torch.cuda.is_available():
        return None
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"


@functools.cache
def machine() -> str:
    names = [line for line in _cpu_info().splitlines() if line.startswith("model name")]
    processor = names[0].partition(": ")[2] if names else platform.processor()
    return f"{platform.node()}: {processor}, {cores()} cores, {platform.system()}"


@functools.lru_cache(1)
def _thread_pools(modules: int) -> Any:
    """Finding them takes as long as a small fit, so it is redone only after further imports."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def limited(allowed: Resources) -> Iterator[None]:
    """Hold every library to the allowed threads, and give back the old counts afterwards."""
    import cv2
    import scipy.linalg  # noqa: F401 - its BLAS must be loaded to be limited

    with ExitStack() as stack:
        stack.enter_context(resources.using(allowed))
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(allowed.threads)
        if numba := sys.modules.get("numba"):
            stack.callback(numba.set_num_threads, numba.get_num_threads())
            numba.set_num_threads(min(allowed.threads, numba.config.NUMBA_NUM_THREADS))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(allowed.threads)
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=allowed.threads))
        yield
