"""What an auditor records before it sees the tests, and the checks on how it answers that afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from judge.audit.flaws import Alternative, FirstPhase, Flaw, WouldPass
from judge.common.text import clean
from judge.hearing.citations import check_citations
from judge.hearing.tools import schemas
from judge.hearing.tools.execute import Commands
from judge.hearing.tools.schemas import fields, list_of, one_of, text, whole

FIRST_PHASE = fields(
    {
        "requirements": list_of(text(500), 1, 30),
        "guesses": list_of(fields({"question": text(500), "choice": text(500)}), 0, 12),
        "alternatives": list_of(text(800), 2, 15),
    }
)
ANSWERS = list_of(
    fields(
        {"id": text(10), "would_pass": one_of(get_args(WouldPass)), "why": text(800)},
        flaw=whole(1),
        record=text(100),
        citations=schemas.citations(0, several_trials=True),
    ),
    0,
    27,
)


def first_phase_from(given: Mapping[str, Any], *, had_container: bool) -> FirstPhase:
    guesses = [f"{guess['question']} Chosen: {guess['choice']}" for guess in given["guesses"]]
    return FirstPhase(
        requirements=[clean(requirement) for requirement in given["requirements"]],
        guesses=_numbered("g", guesses),
        alternatives=_numbered("a", given["alternatives"]),
        had_container=had_container,
    )


def _numbered(letter: str, texts: Sequence[str]) -> list[Alternative]:
    return [Alternative(id=f"{letter}{number}", text=clean(each)) for number, each in enumerate(texts, 1)]


@dataclass(frozen=True)
class AnswerChecks:
    first: Commands  # the first phase's, with the evidence that an agent has
    second: Commands
    flaws: Sequence[Flaw]
    faults: list[str]

    def answered(self, recorded: FirstPhase, given: Sequence[Mapping[str, Any]]) -> FirstPhase:
        ids = [each.id for each in recorded.questions]
        if sorted(answer["id"] for answer in given) != sorted(ids):
            self.faults.append(f"alternatives: answer each of these once: {', '.join(ids)}")
            return recorded
        answers = {answer["id"]: self._checked(answer, f"alternatives[{at}]") for at, answer in enumerate(given)}
        guesses = [each.model_copy(update=answers[each.id]) for each in recorded.guesses]
        alternatives = [each.model_copy(update=answers[each.id]) for each in recorded.alternatives]
        return recorded.model_copy(update={"guesses": guesses, "alternatives": alternatives})

    def _checked(self, answer: Mapping[str, Any], where: str) -> dict[str, Any]:
        would_pass, quotes = answer["would_pass"], answer.get("citations", [])
        if would_pass == "no" and "flaw" not in answer:
            self.faults.append(f"{where}: valid work that would not pass is a flaw; list it, and give its number")
        if answer.get("flaw", 0) > len(self.flaws):
            self.faults.append(f"{where}: there is no flaw {answer['flaw']}; they are numbered from 1")
        if "record" in answer:
            self._check_record(answer["record"], would_pass, where)
        # Only what an agent could see can rule out what an agent might do.
        source = self.first if would_pass == "ruled_out" else self.second
        before = len(self.faults)
        citations = check_citations(quotes, where, source.evidence, source.records, self.faults)
        if would_pass == "ruled_out" and (not quotes or len(self.faults) > before):
            self.faults.append(
                f"{where}: to rule it out, quote the instruction, the container or a command of the first phase. "
                "If nothing there does, the answer is `no`"
            )
        return {**answer, "citations": citations}

    def _check_record(self, record_id: str, would_pass: str, where: str) -> None:
        record = self.second.records.get(record_id)
        if record is None or record.passed is None:
            self.faults.append(f"{where}: '{record_id}' is not a record in which the verifier ran")
        elif would_pass in ("yes", "no") and record.passed != (would_pass == "yes"):
            self.faults.append(f"{where}: in {record_id} it {'passed' if record.passed else 'did not pass'}")
