"""Downloading and unpacking archives."""

import hashlib
import shutil
import tarfile
import zipfile
from pathlib import Path

import requests
from tqdm import tqdm

from aeroexp.errors import UserError
from aeroexp.io.files import files_in

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


def download(url: str, path: Path, md5: str | None = None) -> Path:
    """Fetch `url` to `path`, carrying on from an interrupted attempt."""
    partial = path.with_name(f"{path.name}.part")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _transfer(url, partial)
        except requests.RequestException as error:
            raise UserError(
                f"{_cause(error)}. If you can get the file another way, pass it with --archive."
            ) from error
        partial.replace(path)
    if md5 and checksum(path) != md5:
        path.unlink()
        raise UserError(f"The download does not have its published MD5, {md5}.")
    return path


def _cause(error: requests.RequestException) -> str:
    """requests' own messages nest three exceptions, with their addresses in memory."""
    if error.response is not None:
        return f"The server answered {error.response.status_code} {error.response.reason}"
    return f"The transfer failed ({type(error).__name__})"


def _transfer(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        if response.status_code == requests.codes.range_not_satisfiable and have:
            partial.unlink()
            return _transfer(url, partial)
        response.raise_for_status()
        have = have if response.status_code == requests.codes.partial_content else 0
        total = have + int(response.headers.get("Content-Length", 0)) or None
        bar = tqdm(
            desc=partial.stem, initial=have, total=total, unit="B", unit_scale=True, disable=None
        )
        with bar, partial.open("ab" if have else "wb") as file:
            for chunk in response.iter_content(1 << 16):
                bar.update(file.write(chunk))
    return None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def unpack(archive: Path, folder: Path) -> None:
    """Unpack the archive, and any directly inside it, in place of whatever is in `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    _extract(archive, folder)
    for inner in files_in(folder, recursive=True):
        if inner.name.lower().endswith(_ARCHIVES):
            _extract(inner, inner.parent)
            inner.unlink()


def _extract(archive: Path, folder: Path) -> None:
    try:
        if tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                _require_room(archive, sum(member.size for member in tar), folder)
                tar.extractall(folder, filter="data")  # refuses paths and links that lead out
            return
        with zipfile.ZipFile(archive) as zipped:
            for name in zipped.namelist():
                if not (folder / name).resolve().is_relative_to(folder.resolve()):
                    raise UserError(f"{archive} would write outside its folder: {name}.")
            _require_room(archive, sum(member.file_size for member in zipped.infolist()), folder)
            zipped.extractall(folder)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise UserError(f"Cannot unpack {archive}: {error}.") from error


def _require_room(archive: Path, size: int, folder: Path) -> None:
    if size > shutil.disk_usage(folder).free:
        raise UserError(f"{archive} unpacks to {size / 2**30:.1f} GB, more than the disk has free.")
