"""What `repair` leaves for the user, beside its stored results.

patches/<task>.patch     for `git apply`
patches/<task>.md        the explanation, for a pull request
tasks/<task>/            a copy with the patch applied
repairs.json             every task's outcome, and the regrade
"""

import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from judge.check.gate import Gate
from judge.common.files import decode
from judge.common.markdown import code, code_block
from judge.common.redaction import redact
from judge.common.storage import key_of, write_atomically
from judge.records.task import Task
from judge.repair.patch_gate import PatchGate
from judge.repair.regrade import regrade, system_changes, trial_as_recorded
from judge.repair.rounds import TaskRepair, Watch
from judge.repair.task_copy import TaskCopy
from judge.runs.results import Results
from judge.runs.run import Run
from judge.runs.stored_repairs import SUMMARY_FILE, RegradedTrial, RepairRow, RepairSummary, read_repair_summary


class RepairOutputs:
    def __init__(self, repairs: Sequence[TaskRepair], run: Run) -> None:
        self._repairs, self._run = repairs, run
        self._uses = Counter(each.request.subject.path.name.casefold() for each in repairs)
        self.rows = [self._write_task(repair) for repair in repairs]

    def _folder_of(self, repair: TaskRepair) -> str:
        """The task's own folder name, under one more folder if it has a namesake."""
        path = repair.request.subject.path
        return path.name if self._uses[path.name.casefold()] == 1 else f"{key_of(str(path))[:8]}/{path.name}"

    def _write_task(self, repair: TaskRepair) -> RepairRow:
        row, copy = _row_of(repair), repair.copy
        if copy is None:
            return row
        name, output = self._folder_of(repair), self._run.folder.path
        row.patch, row.apply_in, row.diff = self._write_patch(copy, f"{name}.patch")
        row.rerun_agents, row.repaired_task = copy.changes_instruction, str(output / "tasks" / name)
        copy.write_to(output / "tasks" / name)
        write_atomically(output / "patches" / f"{name}.md", _explanation(row))
        return row

    def _write_patch(self, copy: TaskCopy, name: str) -> tuple[str, str, str]:
        folder, prefix = copy.place_in_repository()
        patch, path = copy.patch(prefix), self._run.folder.path / "patches" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(patch)
        return str(path), str(folder), redact(decode(patch))

    def offer_fixes(self) -> None:
        """A task with no patch of its own is offered another's, if that applies to it and passes its gate."""
        fixes = [(row.task, copy) for row, it in zip(self.rows, self._repairs, strict=True) if (copy := it.copy)]
        for row, repair in zip(self.rows, self._repairs, strict=True):
            request = repair.request
            if row.patch or request.subject.task is None:
                continue
            for origin, fix in fixes:
                copy = TaskCopy(request.subject.task).with_fix_of(fix)
                if copy is None or not copy.edits:
                    continue
                with tempfile.TemporaryDirectory(prefix="rehear-repair-") as versions:
                    gate = Gate(request.suite, self._run.containers, request.accepted, self._run.concurrency)
                    passes = PatchGate(gate, Path(versions), request.subject).check(copy).passed
                if passes:
                    row.offered_patch, row.apply_in, _ = self._write_patch(
                        copy, f"{self._folder_of(repair)}.offered.patch"
                    )
                    row.offered_from = origin
                    break

    def regrade(self, results: Results, watch: Watch) -> RepairSummary:
        verdicts = {verdict.trial_id: verdict for verdict in results.verdicts}
        recorded = {trial_id: trial_as_recorded(verdict, verdict) for trial_id, verdict in verdicts.items()}
        wanted, repaired_names = [], set()
        for row, repair in zip(self.rows, self._repairs, strict=True):
            cases = repair.request.subject.cases
            recorded |= {it.trial.id: trial_as_recorded(it.row(), verdicts.get(it.trial.id)) for it in cases}
            if row.repaired_task:
                task = Task.load(Path(row.repaired_task))
                wanted += [(case, task) for case in cases]
                repaired_names.add(row.task)
        run = self._run
        coming = run.containers.each(
            wanted, lambda it: regrade(*it, verdicts.get(it[0].trial.id), run), run.concurrency
        )
        trials = {trial.trial_id: trial for trial in (watch(coming, len(wanted), "Regrading") if wanted else ())}
        for trial_id, trial in recorded.items():
            if trial.task in repaired_names and trial_id not in trials and not Path(verdicts[trial_id].trial).is_dir():
                trials[trial_id] = trial.model_copy(update={"reason": "Its folder is gone. Give --trials."})
        regraded = sorted(trials.values(), key=lambda trial: (trial.task, trial.trial_name))
        others = [trial for trial_id, trial in recorded.items() if trial_id not in trials]
        summary = RepairSummary(tasks=self.rows, trials=regraded, systems=system_changes(regraded, others))
        self._store(summary, list(recorded.values()))
        return summary

    def _store(self, summary: RepairSummary, recorded: Sequence[RegradedTrial]) -> None:
        """With what earlier commands did for other tasks, so that tasks can be repaired one at a time."""
        earlier = read_repair_summary(self._run.folder.path) or RepairSummary()
        paths = {row.task_path for row in summary.tasks}
        kept = [row for row in earlier.tasks if row.task_path not in paths]
        whole = summary.model_copy(update={"tasks": [*kept, *summary.tasks]})
        names = {row.task for row in kept if row.patch}
        if kept_trials := [trial for trial in earlier.trials if trial.task in names]:
            whole.trials = [*kept_trials, *summary.trials]
            regraded = {trial.trial_id for trial in whole.trials}
            whole.systems = system_changes(whole.trials, [it for it in recorded if it.trial_id not in regraded])
        write_atomically(self._run.folder.path / SUMMARY_FILE, whole.model_dump_json(indent=1))


def _row_of(repair: TaskRepair) -> RepairRow:
    subject, last = repair.request.subject, repair.results[-1] if repair.results else None
    row = RepairRow(task=subject.name, source=subject.source, task_path=str(subject.path), status="repair_failed")
    if last is None:
        row.reason = "The run stopped before this task. Run the same command again."
        return row
    row.rounds, row.question = len(repair.results), last.question
    row.fixed = [text for result in repair.accepted for text in result.fixed]
    row.remains = [*(text for result in repair.results for text in result.remains), *repair.open_findings]
    if accepted := repair.accepted:
        row.status = "needs_owner" if last.decision == "needs_owner" else "repaired"
        row.title, row.gate = accepted[0].title, accepted[-1].gate
        row.explanation = "\n\n".join(result.explanation for result in accepted)
        if not repair.is_finished:
            row.remains.append("A later round could not be finished. Run the same command again.")
    elif last.status == "not_run":
        row.status, row.reason = "nothing_to_repair", last.reason
    else:
        row.status, row.reason, row.explanation = last.decision or "repair_failed", last.reason, last.explanation
    return row


def _explanation(row: RepairRow) -> str:
    """The repairer has read untrusted text, so its words are set as code, where they cannot link or mention."""
    blocks = [f"## {code(row.task)}: {code(row.title, 100)}", code_block(row.explanation)]
    for title, texts in (("Fixed", row.fixed), ("Remains", row.remains)):
        if texts:
            blocks += [f"### {title}", "\n".join(f"- {code(text, 400)}" for text in texts)]
    blocks += ["### Checked against", row.gate]
    if row.rerun_agents:
        blocks.append("The instruction has changed, so the agents must be run again.")
    return "\n\n".join(blocks) + "\n"
