"""The texts that a page shows as evidence: the same cleaned and redacted ones that citations were matched against."""

import re
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from judge.common.files import BadRecord, decode
from judge.common.storage import sha256
from judge.common.text import clean_and_clip
from judge.hearing.evidence import Evidence
from judge.hearing.verdict import Citation
from judge.records.trajectory.model import Step

MOST_CHARACTERS = 200_000  # of a step or a file that is not cited; ten times as many of one that is
_MOST_FILES = 100
# What every page shows, and what a reviewer needs besides. A shared report gives away no more of a task than it cites.
_ALWAYS = re.compile(r"task/(steps/[^/]+/)?instruction\.md|trial/(steps/[^/]+/)?(verifier/[^/]+|exception\.txt)")
_FOR_REVIEW = re.compile(r"task/.*|trial/(steps/[^/]+/)?(artifacts|verifier)/.*|trials/[^/]+/verifier/test-stdout\.txt")


class StepText(BaseModel):
    number: int
    source: str
    text: str
    trial: str | None = None  # whose step, in an audit


def _bounded(text: str, *, cited: bool) -> str:
    return clean_and_clip(text, MOST_CHARACTERS * (10 if cited else 1))


def step_texts(steps: Iterable[Step], citations: Sequence[Citation] = (), trial: str | None = None) -> list[StepText]:
    cited = {citation.step for citation in citations if citation.trial == trial}
    return [
        StepText(
            number=step.number,
            source=step.source,
            text=_bounded(step.text, cited=step.number in cited),
            trial=trial,
        )
        for step in steps
    ]


def file_texts(evidence: Evidence, citations: Sequence[Citation], *, for_review: bool) -> dict[str, str]:
    """A cited file that has changed since is left out, so that the page falls back on the stored excerpt."""
    cited = {citation.file: citation.source_sha256 for citation in citations if citation.file in evidence.files}
    names = [name for name in evidence.files if _ALWAYS.fullmatch(name)]
    if for_review:
        # An environment can hold any number of files, so they come last.
        names += sorted(filter(_FOR_REVIEW.fullmatch, evidence.files), key=lambda name: "/environment/" in name)
    texts = {}
    for name in dict.fromkeys([*list(dict.fromkeys(names))[:_MOST_FILES], *filter(None, cited)]):
        try:
            data = evidence.data(name)
        except BadRecord:
            continue
        if b"\0" not in data[:8000] and (not cited.get(name) or cited[name] == sha256(data)):
            texts[name] = _bounded(decode(data), cited=name in cited)
    return texts
