"""What it takes to run this aeroexp elsewhere: the package itself, and its libraries' versions."""

import base64
import hashlib
import importlib.metadata
from collections.abc import Iterable
from contextlib import suppress
from importlib import resources
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_PACKAGES = ("aeroexp", "aeroexp.conf", "aeroexp.experiments")
_WHEEL = "Wheel-Version: 1.0\nGenerator: aeroexp\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_METADATA = ("Name", "Version", "Requires-Python", "Requires-Dist", "Provides-Extra")


def dependencies(distribution: str = "aeroexp") -> dict[str, str]:
    """The installed version of each library that it requires on this platform."""
    versions = {}
    for required in map(Requirement, importlib.metadata.requires(distribution) or []):
        if not required.marker or required.marker.evaluate({"extra": ""}):
            with suppress(importlib.metadata.PackageNotFoundError):
                versions[required.name] = importlib.metadata.version(required.name)
    return versions


def all_dependencies(distributions: Iterable[str]) -> dict[str, str]:
    """The same for several, and for all that those require in turn."""
    versions: dict[str, str] = {}
    pending = list(distributions)
    while pending:
        with suppress(importlib.metadata.PackageNotFoundError):
            found = {str(canonicalize_name(k)): v for k, v in dependencies(pending.pop()).items()}
            pending += found.keys() - versions.keys()
            versions |= found
    return versions


def pins(versions: dict[str, str]) -> list[str]:
    """Lines for pip, without a build's own suffix such as `+cpu`, which an index would not have."""
    public = {canonicalize_name(k): v.partition("+")[0] for k, v in versions.items()}
    return [f"{name}=={public[name]}" for name in sorted(public.keys() - {"python", "aeroexp"})]


def wheel() -> tuple[str, dict[str, bytes]]:
    """The name and the members of a wheel of the aeroexp that is running, however installed."""
    files = {}
    for package in _PACKAGES:
        folder = Path(str(resources.files(package)))
        for path in folder.rglob("*"):
            parts = path.relative_to(folder).parts
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
                files["/".join([*package.split("."), *parts])] = path.read_bytes()
    metadata = importlib.metadata.metadata("aeroexp")
    fields = "".join(f"{key}: {v}\n" for key in _METADATA for v in metadata.get_all(key, []))
    info = f"aeroexp-{metadata['Version']}.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\n{fields}".encode()
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    files[f"{info}/entry_points.txt"] = b"[console_scripts]\naeroexp = aeroexp.cli:main\n"
    lines = [f"{name},sha256={_hash(content)},{len(content)}" for name, content in files.items()]
    files[f"{info}/RECORD"] = "\n".join([*sorted(lines), f"{info}/RECORD,,", ""]).encode()
    return f"aeroexp-{metadata['Version']}-py3-none-any.whl", files


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
