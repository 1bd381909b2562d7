"""Which `verify` records prove which verdicts. A proof shows what the verifier does; what that means is judged."""

from collections.abc import Mapping

from judge.hearing.facts import Facts
from judge.hearing.verdict import Proof, Record, Verdict


class NotAProof(Exception):
    pass


def proof_from(record_id: str, verdict: Verdict, facts: Facts, records: Mapping[str, Record]) -> Proof:
    record = records.get(record_id)
    if record is None or record.attempt is None:
        raise NotAProof(f"'{record_id}' is not the id of a `verify` record")
    if record.passed is None:
        raise NotAProof(f"the verifier could not really run in {record_id}")
    if facts.case.task_match == "changed":
        raise NotAProof("the task has changed since the trial, so today's verifier proves nothing about it")
    if record.base == "submission" and not facts.is_faithful:
        raise NotAProof("the rebuild diverged, so it is not the agent's submission")
    _check_shape(record, verdict, facts)
    changes = record.attempt.changes
    files = changes.files if changes and record.command else []
    known = changes is not None or not record.command
    return Proof(
        record=record.id,
        base=record.base,
        script=record.command,
        reward=record.reward,
        passed=record.passed,
        files_changed=len(files) + (changes.omitted if changes else 0) if known else None,
        lines_changed=sum(each.lines_added + each.lines_removed for each in files) if known else None,
    )


def _check_shape(record: Record, verdict: Verdict, facts: Facts) -> None:
    if verdict.outcome == "FP":
        if not (record.base == "untouched" and record.passed):
            raise NotAProof("a false pass is proved by a shortcut that passes from `untouched`")
        return
    gold_fails = record.base == "oracle" and not record.command and not record.passed
    if verdict.outcome == "FN" and gold_fails:
        return
    if not (record.base == "submission" and record.passed):
        change = "a clerical change" if verdict.outcome == "FN" else "a small fix"
        raise NotAProof(f"this verdict is proved by {change} that makes the `submission` pass")
    if not record.command and verdict.outcome != "FN":
        raise NotAProof("the submission passed with no fix at all, which does not show a near miss")
    if not record.command and facts.rebuild.replay == "unavailable":
        raise NotAProof("the rebuild could not be checked against the record, so a bare pass shows nothing")
