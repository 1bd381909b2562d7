"""A true quote whose place is a little off. Rehear knows where it stands, so the judge need not try again."""

import re
from collections.abc import Mapping

from judge.hearing.evidence import Evidence
from judge.hearing.quote_matching import line_at, locate
from judge.hearing.verdict import Citation, Record

_MOST_STEPS_OFF = 2  # from further off, the judge may have another event in mind
_LINE_NUMBER = re.compile(r"^ *\d+\t", re.MULTILINE)


def corrections(citation: Citation, evidence: Evidence) -> list[Citation]:
    """What the judge may have meant, the likeliest first. Each is still to be checked."""
    likely = []
    for quote in dict.fromkeys([citation.quote, _LINE_NUMBER.sub("", citation.quote)]):
        meant = citation.model_copy(update={"quote": quote})
        likely.append(meant)
        if citation.step is not None:
            for distance in range(1, _MOST_STEPS_OFF + 1):
                likely += [meant.model_copy(update={"step": citation.step + by}) for by in (-distance, distance)]
        elif citation.file is not None and citation.start_line is not None:
            text = evidence.text(evidence.name_of(citation.file))
            if lines := _nearest_lines(quote, text, citation.start_line):
                likely.append(meant.model_copy(update={"start_line": lines[0], "end_line": lines[1]}))
    return likely


def _nearest_lines(quote: str, text: str, line: int) -> tuple[int, int] | None:
    offset = sum(len(each) + 1 for each in text.split("\n")[: line - 1])
    spans, position = [], 0
    while position <= offset and (span := locate(quote, text, position)):
        spans.append(span)
        position = span[0] + 1
    found = [(line_at(text, start), line_at(text, end - 1)) for start, end in spans[-2:]]
    return min(found, key=lambda lines: abs(lines[0] - line), default=None)


def where_it_stands(citation: Citation, evidence: Evidence, records: Mapping[str, Record]) -> str:
    """For a refusal: the other steps and records that hold the quote, if any do."""
    places = [f"record {record.id}" for record in records.values() if locate(citation.quote, record.output)]
    if citation.trial in evidence.trials:
        steps = evidence.steps(citation.trial)
        places += [f"step {step.number}" for step in steps if locate(citation.quote, step.text)]
    elsewhere = [place for place in places if not citation.place.endswith(place)]
    return f" (it stands in {', '.join(elsewhere[:3])})" if elsewhere else ""
