"""What rebuilding and rerunning established. These values are stored in run folders."""

from typing import Literal

from pydantic import BaseModel, Field

from judge.verifier.results import Verification

ReplayStatus = Literal["reproduced", "diverged", "flaky", "unavailable"]
RebuiltFrom = Literal["trajectory", "artifacts", "trajectory+artifacts", "oracle", "nop"]


class FileChange(BaseModel):
    path: str
    kind: Literal["added", "modified", "deleted"]
    sha256: str | None = None  # of the new content
    size: int | None = None
    lines_added: int = 0
    lines_removed: int = 0
    diff: str = ""  # unified and bounded; empty for binary and very large files


class Changes(BaseModel):
    """Real differences in files, without caches and Rehear's own traces."""

    files: list[FileChange] = []
    omitted: int = 0  # further files, past the bound
    omitted_paths: list[str] = Field([], exclude=True)


class Attempt(BaseModel):
    """An optional script in a fresh copy, and then the real verifier."""

    verification: Verification
    script_exit_code: int | None = None
    script_output: str = ""
    changes: Changes | None = None  # what the script changed
    whole: bool = True  # False when the set-up of an earlier run was reused, so that it cannot be a proof


class Rebuild(BaseModel):
    replay: ReplayStatus
    reason: str
    rebuilt_from: RebuiltFrom | None = None  # None when there is no submission to look at
    diverged_step: int | None = None
    notes: list[str] = []  # unknown tools, artifacts that differed, commands that lacked the network
    image_id: str | None = None
    reruns: list[Verification] = []
    changes: Changes | None = None  # None when they cannot be told
    retryable: bool = False  # nothing was rebuilt for a cause that may pass: no engine, a failed build
    # The step whose output the agent wrote out, although the replay was not shown it. It is not stored.
    copied_from_step: int | None = Field(None, exclude=True)
