"""Entries to and from tar archives, in memory. A link is always carried as a link, never followed."""

import io
import os
import posixpath
import stat
import tarfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sandbox.base import Entry, SandboxError

_TAR_TYPES = {"file": tarfile.REGTYPE, "dir": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}
_HEADER_ALLOWANCE = 64 * 2**20


def pack(entries: Sequence[Entry]) -> bytes:
    """An archive to unpack at the root."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for entry in entries:
            if not entry.path.startswith("/") or "\0" in entry.path:
                raise SandboxError(f"Cannot write {entry.path!r}: give an absolute path in the sandbox.")
            member = tarfile.TarInfo(posixpath.normpath(entry.path).lstrip("/"))
            member.type, member.mode = _TAR_TYPES[entry.kind], entry.mode
            member.mtime = int(time.time()) if entry.mtime is None else entry.mtime
            member.uid, member.gid = entry.uid, entry.gid
            member.size = len(entry.data) if entry.kind == "file" else 0
            member.linkname = os.fsdecode(entry.data) if entry.kind == "link" else ""
            if member.name:
                tar.addfile(member, io.BytesIO(entry.data))
    return buffer.getvalue()


def unpack(chunks: Iterable[bytes], path: str, max_bytes: int) -> list[Entry]:
    """The entries of an archive of `path`, whose members are named from the folder above it."""
    parent = posixpath.dirname(path)
    entries: dict[str, Entry] = {}
    room = max_bytes
    with tarfile.open(fileobj=io.BufferedReader(_Chunks(chunks)), mode="r|") as tar:
        for member in tar:
            linked = entries.get(_place(parent, member.linkname)) if member.islnk() else None
            room -= len(linked.data) if linked else member.size
            if room < 0 or tar.offset >= largest(max_bytes):
                raise SandboxError(f"{path} holds more than the limit of {max_bytes:,} bytes. Ask for a part of it.")
            place = _place(parent, member.name)
            inside = place == path or place.startswith(path.rstrip("/") + "/")
            if inside and (entry := _entry(tar, member, place, linked)):
                entries[place] = entry
    return list(entries.values())


def largest(max_bytes: int) -> int:
    """How much of an archive `unpack` reads at most."""
    return max_bytes + _HEADER_ALLOWANCE


def read_tree(source: Path, target: str, exclude: Sequence[Path] = ()) -> list[Entry]:
    """A host file or folder as entries at `target`. Sockets, pipes and devices are left out."""
    status = source.lstat()
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISLNK(status.st_mode):
        return [Entry(target, "link", os.fsencode(source.readlink()), 0o777)]
    if stat.S_ISREG(status.st_mode):
        return [Entry(target, "file", source.read_bytes(), mode)]
    if not stat.S_ISDIR(status.st_mode):
        return []
    children = [child for child in sorted(source.iterdir()) if child not in exclude]
    below = (entry for child in children for entry in read_tree(child, posixpath.join(target, child.name), exclude))
    return [Entry(target, "dir", mode=mode), *below]


def _place(parent: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(parent, name.lstrip("/")))


def _entry(tar: tarfile.TarFile, member: tarfile.TarInfo, place: str, linked: Entry | None) -> Entry | None:
    access = (member.mode & 0o7777, member.uid, member.gid)
    if member.isdir():
        return Entry(place, "dir", b"", *access)
    if member.issym():
        return Entry(place, "link", os.fsencode(member.linkname), *access)
    if linked:
        return Entry(place, linked.kind, linked.data, *access)
    if member.isfile() and (content := tar.extractfile(member)):
        return Entry(place, "file", content.read(), *access)
    return None


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks: Iterator[bytes] = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
