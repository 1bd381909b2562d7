"""What a run adds to a regression suite: judged submissions, working cheats, and the work that proves an audit."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from judge.audit.cheat.cheats import Cheat
from judge.audit.flaws import Flaw
from judge.regress.suite import LeftOutTrial, ScriptedWork, SuiteFolder, instruction_hashes
from judge.runs.find_inputs import InputFinder
from judge.runs.folder import RunFolder, workings_of
from judge.runs.results import Results
from judge.runs.stored import AuditResult, CheatResult, TaskResult


def add_results(suite: SuiteFolder, results: Results, inputs: InputFinder) -> list[LeftOutTrial]:
    left_out = suite.add(results.verdicts, inputs)
    scripts = [work_of_cheat(search, cheat) for search in cheat_results(results.runs) for cheat in search.cheats]
    for audit in results.audits:
        scripts += [work for flaw in binding_flaws(audit) if (work := work_of_flaw(audit, flaw))]
    suite.add_scripts(scripts)
    return left_out


def cheat_results(runs: Sequence[Path]) -> list[CheatResult]:
    return [search for run in runs for search in RunFolder(run).stored("cheats", CheatResult)]


def binding_flaws(audit: AuditResult) -> Iterator[Flaw]:
    """A task that was accepted in the end, by a majority or a review, is not held to one auditor's objections."""
    if audit.decision != "accept":
        yield from (flaw for flaw in audit.flaws if flaw.severity != "minor")


def work_of_cheat(search: TaskResult, cheat: Cheat) -> ScriptedWork:
    about = _about(search)
    return ScriptedWork(**about, source="cheat", script=cheat.script, must_pass=False, summary=cheat.summary)


def work_of_flaw(audit: TaskResult, flaw: Flaw) -> ScriptedWork | None:
    if flaw.work is None or flaw.proof is None or flaw.effect == "no_score_changes":
        return None
    must_pass = flaw.effect == "valid_work_fails"
    about = _about(audit) | {"instructions": instruction_hashes(workings_of(audit).source_hashes)}
    return ScriptedWork(**about, **dict(flaw.work), source="audit", must_pass=must_pass, summary=flaw.summary)


def _about(result: TaskResult) -> dict[str, Any]:
    named: dict[str, Any] = {
        "task": result.task,
        "task_folder": Path(result.task_path).name,
        "task_digest": result.task_digest,
    }
    return named | {"decided_by": result.decided_by, "pass_rule": result.pass_rule}
