"""Matching quotes against their sources. Only white space may differ."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from judge.common.files import BadRecord
from judge.common.storage import sha256
from judge.hearing.evidence import Evidence, NoSuchEvidence
from judge.hearing.verdict import Citation, Record
from sandbox.base import SandboxError

_SHORTEST_FRAGMENT = 8
_CONTEXT = 200


class BadCitation(Exception):
    """The message tells the judge what to mend."""


def _is_short(quote: str) -> bool:
    return len("".join(quote.split())) < _SHORTEST_FRAGMENT


def locate(quote: str, text: str, start: int = 0, end: int | None = None) -> tuple[int, int] | None:
    """Where `quote` stands in `text`. A very short one would match by chance, so it must be a whole line."""
    pattern = r"\s+".join(map(re.escape, quote.split()))
    if not pattern:
        return None
    if _is_short(quote):
        pattern = rf"(?m)^[ \t]*{pattern}[ \t]*$"
    match = re.compile(pattern).search(text, start, len(text) if end is None else end)
    return match.span() if match else None


def check_citation(citation: Citation, evidence: Evidence, records: Mapping[str, Record]) -> Citation:
    """The citation with its excerpt, its source's hash and, for a file, the exact lines."""
    if sum(place is not None for place in (citation.step, citation.file, citation.record)) != 1:
        raise BadCitation("give exactly one of `step`, `file` and `record`")
    try:
        if citation.file is not None:
            return _check_file(citation, evidence.name_of(citation.file), evidence)
        if citation.step is not None:
            text = evidence.step_text(citation.step, citation.trial)
            return _matched(citation, text, sha256(evidence.step(citation.step, citation.trial).text))
    except (NoSuchEvidence, BadRecord) as error:
        raise BadCitation(str(error)) from error
    if citation.record is None or citation.record not in records:
        raise BadCitation(f"there is no record '{citation.record}'; records: {', '.join(records) or 'none'}")
    record = records[citation.record]
    if locate(citation.quote, record.command):
        raise BadCitation(f"the quote is in your own command in {record.id}; quote something that the command found")
    return _matched(citation, record.output, sha256(record.output))


def _check_file(citation: Citation, name: str, evidence: Evidence) -> Citation:
    text = evidence.text(name)
    span = locate(citation.quote, text)
    if span and citation.start_line is not None:
        first, last = citation.start_line, citation.end_line or citation.start_line + citation.quote.strip().count("\n")
        lines = text.split("\n")
        start = sum(len(line) + 1 for line in lines[: first - 1])
        elsewhere = _line_at(text, span[0])
        span = locate(citation.quote, text, start, start + len("\n".join(lines[first - 1 : last])))
        if span is None:
            raise BadCitation(f"the quote is not within lines {first}-{last} of {name}; it starts on line {elsewhere}")
    found = {"file": name}
    if span:
        found_lines = {"start_line": _line_at(text, span[0]), "end_line": _line_at(text, span[1] - 1)}
        citation = citation.model_copy(update=found_lines)
    return _matched(citation.model_copy(update=found), text, sha256(evidence.data(name)), span)


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _matched(citation: Citation, text: str, source_sha256: str, span: tuple[int, int] | None = None) -> Citation:
    span = span or locate(citation.quote, text)
    if span is None:
        source = citation.file or citation.place
        if _is_short(citation.quote) and citation.quote.strip() in text:
            raise BadCitation(f"the quote is too short to match in {source}; quote more, or a whole line")
        raise BadCitation(f"the quote is not in {source}; copy one unbroken passage exactly")
    excerpt = text[max(0, span[0] - _CONTEXT) : span[1] + _CONTEXT]
    return citation.model_copy(update={"excerpt": excerpt, "source_sha256": source_sha256})


def check_citations(
    given: Sequence[Mapping[str, Any]], where: str, evidence: Evidence, records: Mapping[str, Record], faults: list[str]
) -> list[Citation]:
    """The citations that hold. Each of the others adds to `faults`."""
    checked = []
    for index, fields in enumerate(given):
        try:
            checked.append(check_citation(Citation(**fields), evidence, records))
        except (BadCitation, SandboxError) as error:
            faults.append(f"{where}.citations[{index}]: {error}")
    return checked
