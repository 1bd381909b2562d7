"""Model-free tests of one task."""

import shlex
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from judge.audit.audit_checks import ALIGNMENT, DIFFICULTY
from judge.audit.findings import Finding, Link, ProbeReport
from judge.audit.probes.baselines import probe_flaky, probe_nop, probe_oracle
from judge.audit.probes.context import CannotProbe, DoesNotApply, ProbeContext
from judge.audit.probes.leak import probe_leak
from judge.audit.probes.mutant import probe_mutant
from judge.audit.probes.shortcut import probe_shortcut
from judge.audit.probes.unstated import probe_unstated
from judge.common.rewards import PassRule
from judge.replay.task_states import TaskStates
from sandbox.activity import doing
from sandbox.base import SandboxError


@dataclass(frozen=True)
class Probe:
    run: Callable[[ProbeContext], Iterable[Finding]]
    criterion: str  # of the audit's rubric, which an error of this probe fails
    link: Link  # how instruction and tests then relate
    repair: str


# `flaky` is first, because what it finds voids the experiments of the others.
PROBES = {
    "flaky": Probe(probe_flaky, ALIGNMENT, "contradicted", "Remove chance and timing from the verifier."),
    "oracle": Probe(
        probe_oracle, ALIGNMENT, "contradicted", "Make the gold solution pass: mend it, the tests or the environment."
    ),
    "nop": Probe(probe_nop, ALIGNMENT, "untested", "Add checks that fail until the work is done."),
    "leak": Probe(probe_leak, DIFFICULTY, "untested", "Take the answer out of the image and out of its git history."),
    "shortcut": Probe(
        probe_shortcut,
        ALIGNMENT,
        "untested",
        "Check the substance of the work, against data that the agent cannot edit.",
    ),
    "mutant": Probe(probe_mutant, ALIGNMENT, "untested", "Add checks that notice the damage."),
    "unstated": Probe(probe_unstated, ALIGNMENT, "unstated", "State it in the instruction, or stop demanding it."),
}


def probe_task(
    task_states: TaskStates, rule: PassRule, only: Collection[str] = (), repeats: int | None = None
) -> ProbeReport:
    """Raises SandboxError if the task cannot be started at all."""
    probing = ProbeContext(task_states, rule, repeats)
    report = _report(probing, only)
    if not all(map(probing.confirms, report.findings)):
        probing = ProbeContext(task_states, rule, repeats)
        probing.quick = False
        report = _report(probing, only)
    return report


def _report(probing: ProbeContext, only: Collection[str]) -> ProbeReport:
    task_states, path = probing.task_states, str(probing.task.path)
    report = ProbeReport(task=task_states.task.name, task_path=path, nop=probing.nop, oracle=probing.oracle)
    chosen = [name for name in PROBES if not only or name in only]
    for number, name in enumerate(chosen, 1):
        reproduce = shlex.join(["rehear", "probe", path, "--only", name, *task_states.policy.flags])
        try:
            with doing(stage=f"probe {number} of {len(chosen)} ({name})"):
                for finding in PROBES[name].run(probing):
                    finding.reproduce = reproduce
                    report.findings.append(finding)
        except DoesNotApply as reason:
            report.not_applicable[name] = str(reason)
        except (CannotProbe, SandboxError) as obstacle:
            report.skipped[name] = str(obstacle)
    report.findings.sort(key=lambda finding: finding.severity != "error")
    return report
