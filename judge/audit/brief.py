"""The first message to an auditor, bounded however many trials the task has."""

from collections import Counter

from judge.audit.task_trials import TaskFacts
from judge.common.files import BadRecord
from judge.common.prompts import Prompts
from judge.common.text import clean, fit, one_line
from judge.hearing.tools.execute import describe_changes, describe_verification
from judge.records.case import Case
from judge.verifier.recorded import recorded_verification


def _trial_line(label: str, case: Case) -> str:
    row = case.row()
    score = f"reward {row.reward:g}, {'passed' if row.passed else 'not passed'}" if row.reward_valid else "unscored"
    notes = [row.exception, "ran another version of the task" if row.task_match == "changed" else None]
    return one_line(", ".join([f"{label}: {row.agent} with {row.model}", score, *filter(None, notes)]), 200)


def _failures(cases: dict[str, Case]) -> str:
    failing: dict[str, list[str]] = {}
    for label, case in cases.items():
        try:
            failed = recorded_verification(case.trial).failed_tests
        except BadRecord:
            continue
        for name in sorted(failed):
            failing.setdefault(name, []).append(label)
    ranked = Counter({name: len(labels) for name, labels in failing.items()}).most_common()
    return "\n".join(f"{name}: failed in {n} ({', '.join(failing[name][:6])})" for name, n in ranked)


def write_brief(facts: TaskFacts, prompts: Prompts) -> str:
    cases, probes = facts.task_trials.labelled, facts.probes
    findings = [
        f"probe{number}: {each.severity} of {each.probe}: {one_line(each.message, 400)}"
        for number, each in enumerate(probes.findings, 1)
    ]
    findings += [f"{name} did not run: {one_line(why, 200)}" for name, why in probes.skipped.items()]
    findings += [f"{name} does not apply: {one_line(why, 200)}" for name, why in probes.not_applicable.items()]
    gold = probes.oracle.changes if probes.oracle else None
    files = facts.evidence.listing("task")
    return prompts.render(
        "audit/brief.md.j2",
        instruction=fit(clean(facts.task.instruction), 3500),
        time_limit=facts.task.config.agent.timeout_sec,
        no_sandbox=facts.no_sandbox and one_line(facts.no_sandbox, 600),
        oracle=probes.oracle and describe_verification(probes.oracle.verification, facts.rule),
        nop=probes.nop and describe_verification(probes.nop.verification, facts.rule),
        gold_changes=fit(clean("\n".join(describe_changes(gold))), 400) if gold else "",
        findings=fit("\n".join(findings), 1500),
        trial_count=len(cases),
        passes=sum(case.passed for case in cases.values()),
        trials=fit("\n".join(_trial_line(label, case) for label, case in cases.items()), 1200),
        failures=fit(clean(_failures(cases)), 800),
        files=fit(clean("\n".join(f"{name} ({size:,} bytes)" for name, size in sorted(files.items()))), 800),
        bases=list(facts.states),
    )
