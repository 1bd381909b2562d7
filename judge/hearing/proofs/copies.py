"""Whether some work is a copy of a file that was already in the task's image."""

import hashlib
import posixpath
import shlex
from collections.abc import Sequence

from judge.hearing.outline import actions_of
from judge.hearing.proofs.testbed import Testbed, Work, names, text_of
from judge.hearing.proofs.values import is_data
from sandbox.base import SandboxError

_COPIED_SHARE = 0.8
_MOST_LINES = 400


def copied_from(work: Work, bed: Testbed, source: str) -> list[str]:
    """The work's files whose new lines are nearly all in `source`: a file, a folder or a git repository's history."""
    if posixpath.basename(source) == ".git":
        return [path for path, entry in work.files.items() if entry.data and _is_in_history(bed, source, entry.data)]
    try:
        texts = [text for text in map(text_of, bed.untouched.read(source)) if text]
    except SandboxError:  # too large to read
        return []
    copies = []
    for path, entry in work.files.items():
        lines, own = _new_lines(work, bed, path), text_of(entry) or ""
        # An input holds the line that is picked from it, so data must be most of the source too.
        sources = [text for text in texts if not is_data(path, own) or len(own) * 2 >= len(text.strip())]
        if any(_holds_most(text, lines) for text in sources):
            copies.append(path)
    return copies


def typed_after_reading(work: Work, bed: Testbed, source: str) -> list[str]:
    """Copies that the agent typed out after a step had shown it `source`. A replay would type them again."""
    typed = []
    for path in copied_from(work, bed, source):
        lines, was_shown = _new_lines(work, bed, path), False
        for step in (step for step in work.steps if step.source == "agent" and not step.copied):
            actions = actions_of(step)
            if _holds_most(actions, lines):
                typed += [path] * was_shown
                break
            results = "\n".join([step.observation, *(call.result or "" for call in step.calls)])
            if not was_shown and _holds_most(results, lines):
                if not names(actions, posixpath.basename(source)):
                    break  # It had the answer from elsewhere first.
                was_shown = True
    return typed


def _new_lines(work: Work, bed: Testbed, path: str) -> list[str]:
    before = {line.strip() for line in (text_of(bed.original(path)) or "").splitlines()}
    lines = (line.strip() for line in (text_of(work.files[path]) or "").splitlines())
    return [line for line in lines if line not in before and any(map(str.isalnum, line))][:_MOST_LINES]


def _holds_most(text: str, lines: Sequence[str]) -> bool:
    return bool(lines) and sum(names(text, line) for line in lines) >= _COPIED_SHARE * len(lines)


def _is_in_history(bed: Testbed, repository: str, data: bytes) -> bool:
    blob = hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
    with bed.untouched.open() as copy:
        return (
            copy.run(f"git -c safe.directory='*' --git-dir {shlex.quote(repository)} cat-file -e {blob}").exit_code == 0
        )
