"""Reading untrusted folders. No link in one leads to a file outside it."""

import hashlib
import json
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from judge.errors import RehearError

MAX_FILE_BYTES = 512 * 2**20
MAX_LOG_BYTES = 64 * 2**20
Model = TypeVar("Model", bound=BaseModel)


class BadRecord(RehearError):
    """One file cannot be read. It costs its own case, never the run."""


def unreadable(path: Path, error: OSError) -> BadRecord:
    return BadRecord(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.")


def is_inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def is_file_inside(path: Path, root: Path) -> bool:
    return os.path.isfile(path) and is_inside(path, root)  # noqa: PTH113 (Path.is_file raises on a name too long)


def walk_files(folder: Path, root: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """The regular files under `folder`, in a fixed order. Links to files count if they stay inside `root`."""
    if not folder.is_dir() or not is_inside(folder, root):
        return
    pending = [folder]
    while pending:
        current = pending.pop()
        try:
            with os.scandir(current) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            raise unreadable(current, error) from error
        for entry in entries:
            path = Path(entry.path)
            if skip(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(path)
            elif entry.is_file(follow_symlinks=False) or is_file_inside(path, root):
                yield path


def read_bytes(path: Path, root: Path | None = None) -> bytes:
    if root is not None and not is_inside(path, root):
        raise BadRecord(f"{path} is a link that leads out of {root}. Put the file itself there.")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadRecord(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB. Shorten it or leave it out.")
        if not path.is_file():
            raise BadRecord(f"{path} is not a regular file. Put the file itself there.")
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def read_ends(path: Path, limit: int, root: Path | None = None) -> bytes:
    """Of a file longer than `limit` bytes, only the whole lines at its start and at its end."""
    try:
        size = path.stat().st_size
        if size <= limit or (root is not None and not is_inside(path, root)):
            return read_bytes(path, root)
        with path.open("rb") as file:
            start = file.read(limit // 2).rpartition(b"\n")[0]
            file.seek(size - limit // 2)
            end = file.read(limit // 2).partition(b"\n")[2]
    except OSError as error:
        raise unreadable(path, error) from error
    return b"\n".join([start, f"[... {size - len(start) - len(end):,} bytes left out ...]".encode(), end])


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def read_text(path: Path, root: Path | None = None) -> str:
    return decode(read_bytes(path, root))


def read_json(path: Path, root: Path | None = None) -> Any:
    try:
        return json.loads(read_bytes(path, root))
    except ValueError as error:
        raise BadRecord(f"{path} is not valid JSON ({error}). If it was cut short, copy it again.") from error
    except RecursionError as error:
        raise BadRecord(f"{path} is nested too deeply to read. Flatten it or leave it out.") from error


def read_toml(path: Path, root: Path | None = None) -> dict[str, Any]:
    try:
        return tomllib.loads(read_bytes(path, root).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadRecord(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadRecord(f"{path} is not valid TOML: {error}. Correct that line.") from error


def parse(model: type[Model], data: Any, origin: object) -> Model:
    """Validate `data`, naming its origin and each field at fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg']}" for fault in error.errors()[:5]
        )
        raise BadRecord(f"{origin} has a wrong value ({faults}). Correct or remove it.") from error


def sha256_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(path, error) from error


def digest_of(files: list[Path], root: Path) -> str:
    """One hash of names and contents, by the rule of Harbor's packager."""
    return digest_of_hashes({path.relative_to(root).as_posix(): sha256_of(path) for path in files})


def digest_of_hashes(hashes: Mapping[str, str]) -> str:
    listing = "".join(f"{name}\0{hashes[name]}\n" for name in sorted(hashes))
    return "sha256:" + hashlib.sha256(os.fsencode(listing)).hexdigest()
