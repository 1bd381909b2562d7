"""Model-free tests of one task."""

import shlex
from collections.abc import Callable, Collection, Iterable

from judge.audit.findings import Finding, ProbeReport
from judge.audit.probes.baselines import probe_flaky, probe_nop, probe_oracle
from judge.audit.probes.context import CannotProbe, ProbeContext
from judge.audit.probes.leak import probe_leak
from judge.audit.probes.mutant import probe_mutant
from judge.audit.probes.shortcut import probe_shortcut
from judge.audit.probes.unstated import probe_unstated
from judge.common.rewards import PassRule
from judge.replay.task_states import TaskStates
from sandbox.base import SandboxError

# `flaky` is first, because what it finds voids the experiments of the others.
PROBES: dict[str, Callable[[ProbeContext], Iterable[Finding]]] = {
    "flaky": probe_flaky,
    "oracle": probe_oracle,
    "nop": probe_nop,
    "leak": probe_leak,
    "shortcut": probe_shortcut,
    "mutant": probe_mutant,
    "unstated": probe_unstated,
}


def probe_task(
    task_states: TaskStates, rule: PassRule, only: Collection[str] = (), repeats: int | None = None
) -> ProbeReport:
    """Raises SandboxError if the task cannot be started at all."""
    probing, path = ProbeContext(task_states, rule, repeats), str(task_states.task.path)
    report = ProbeReport(task=task_states.task.name, task_path=path, nop=probing.nop, oracle=probing.oracle)
    for name, probe in PROBES.items():
        try:
            for finding in probe(probing) if name in only or not only else ():
                finding.reproduce = shlex.join(["rehear", "probe", path, "--only", name, *task_states.policy.flags])
                report.findings.append(finding)
        except (CannotProbe, SandboxError) as obstacle:
            report.skipped[name] = str(obstacle)
    report.findings.sort(key=lambda finding: finding.severity != "error")
    return report
