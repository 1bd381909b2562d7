"""A task with edits laid over it. The user's own folder is only ever read."""

import os
import shutil
import tempfile
from pathlib import Path, PurePosixPath

from judge.common.files import is_file_inside, read_bytes
from judge.common.git import GitFailed, git
from judge.common.storage import key_of
from judge.errors import RehearError
from judge.records.copy_task import copy_task
from judge.records.task import Task
from judge.runs.stored_repairs import Edits

MOST_EDITED_BYTES = 8 * 2**20
_EDITABLE = ("task.toml", "instruction.md", "README.md", "environment", "tests", "solution", "steps")


class BadEdit(RehearError):
    """The message tells the repairer what to do instead."""


class TaskCopy:
    def __init__(self, original: Task, edits: Edits | None = None) -> None:
        self.original, self.edits = original, dict(edits or {})

    def read(self, name: str) -> bytes | None:
        if name in self.edits:
            content = self.edits[name]
            return None if content is None else bytes.fromhex(content)
        return self.read_original(name)

    def read_original(self, name: str) -> bytes | None:
        path = self.original.path / name
        return read_bytes(path) if is_file_inside(path, self.original.path) else None

    def write(self, name: str, data: bytes | None) -> None:
        """None deletes the file."""
        self._check_name(name)
        edits = {path: content for path, content in self.edits.items() if path != name}
        if data != self.read_original(name):
            edits[name] = None if data is None else data.hex()
        if sum(len(content or "") // 2 for content in edits.values()) > MOST_EDITED_BYTES:
            raise BadEdit(f"The edited files would be over {MOST_EDITED_BYTES // 2**20} MiB. Make a smaller change.")
        self.edits = edits

    def _check_name(self, name: str) -> None:
        parts = PurePosixPath(name).parts
        if not parts or "/".join(parts) != name or parts[0] not in _EDITABLE or {"..", ".git"} & set(parts):
            raise BadEdit(f"{name} is not a file of the task. Give a path such as tests/test.sh or instruction.md.")
        if "\0" in name or "\\" in name or max(map(len, parts)) > 200:
            raise BadEdit(f"{name!r} cannot be a file's name. Give a plain one.")
        path, root = self.original.path / name, self.original.path
        above = [folder for folder in path.parents if folder.is_relative_to(root) and folder != root]
        if path.is_dir() or any(each.is_symlink() for each in (path, *above)) or any(map(Path.is_file, above)):
            raise BadEdit(f"{name} is a folder or a link, or lies under a link or a file. Name a plain file.")
        if any(other.startswith(f"{name}/") or name.startswith(f"{other}/") for other in self.edits):
            raise BadEdit(f"{name} clashes with a file that you have added. Choose another name.")

    @property
    def changes_instruction(self) -> bool:
        return any(PurePosixPath(name).name == "instruction.md" for name in self.edits)

    def version_in(self, folder: Path) -> Path:
        """Written once for each set of edits, under the task's own folder name."""
        target = folder / key_of(self.original.digest, self.edits) / self.original.path.name
        if not target.exists():
            self.write_to(target)
        return target

    def write_to(self, target: Path) -> None:
        """Whole or not at all, in place of what is there."""
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
            staged = Path(scratch, "task")
            copy_task(self.original, staged)
            for path in (staged, *staged.rglob("*")):  # The original may be read-only.
                if not path.is_symlink():
                    path.chmod(path.stat().st_mode | 0o200)
            for name in self.edits:
                self._put(name, self.read(name), staged)
            if target.exists():
                shutil.rmtree(target)
            staged.rename(target)

    def place_in_repository(self) -> tuple[Path, str]:
        """Where `git apply` takes the patch, and the task's path from there."""
        try:
            top = Path(os.fsdecode(git(self.original.path, "rev-parse", "--show-toplevel").rstrip(b"\n")))
        except GitFailed:
            return self.original.path, ""
        return top, self.original.path.relative_to(top.resolve()).as_posix()

    def patch(self, prefix: str = "") -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            for side, read in (("a", self.read_original), ("b", self.read)):
                Path(scratch, side).mkdir()
                for name in self.edits:
                    self._put(name, read(name), Path(scratch, side, prefix))
            plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix", "--unified=3")
            return git(Path(scratch), "diff", "--no-index", "--binary", *plain, "a", "b", statuses=(0, 1))

    def with_fix_of(self, other: "TaskCopy") -> "TaskCopy | None":
        """This task with another's patch, if that applies. An instruction is a task's own, so that never does."""
        if other.changes_instruction or not other.edits:
            return None
        patched = TaskCopy(self.original, self.edits)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                git(Path(scratch), "init", "--quiet")
                for name in other.edits:
                    self._check_name(name)
                    self._put(name, self.read(name), Path(scratch))
                git(Path(scratch), "apply", "--whitespace=nowarn", stdin=other.patch())
            except (GitFailed, BadEdit):
                return None
            for name in other.edits:
                patched.write(name, read_bytes(path) if (path := Path(scratch, name)).exists() else None)
        return patched

    def _put(self, name: str, data: bytes | None, root: Path) -> None:
        path, original = root / name, self.original.path / name
        if data is None:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        is_runnable = original.stat().st_mode & 0o100 if original.exists() else data.startswith(b"#!")
        path.chmod(0o755 if is_runnable else 0o644)
