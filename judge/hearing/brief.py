"""The first message to a judge. Each part has a share of the tokens, so the whole is bounded for any trial."""

from judge.common.prompts import Prompts
from judge.common.text import clean, excerpt_of_output, fit, one_line
from judge.hearing.facts import Facts
from judge.hearing.log_overview import log_overview
from judge.hearing.outline import outline, steps_naming, steps_near_grading, steps_writing
from judge.hearing.told import opening_messages, simulated_users_messages
from judge.hearing.tools.execute import describe_changes, describe_verification
from judge.records.config import TaskConfig
from judge.records.task import Task
from judge.replay.best_reading import KEEP_THESE_LINES

_FILES_TRACED = 12


def _numbers(numbers: list[int], most: int) -> str:
    """The first and the last few."""
    shown = numbers if len(numbers) <= most else [*numbers[: most // 2], "...", *numbers[-(most // 2) :]]
    return ", ".join(map(str, shown))


def _instruction(facts: Facts, task: Task | None) -> str:
    if task is None:
        return opening_messages(facts.evidence) or "(No step holds it. Look for it in the trial's files.)"
    return "\n\n".join([task.instruction, *facts.case.trial.config.extra_instructions])


def _about_trial(facts: Facts) -> str:
    trial = facts.case.trial
    lines = [f"task: {trial.task_name}", f"harness: {trial.agent}"]
    lines += [f"error: {each.exception_type}: {each.exception_message}" for each in trial.exceptions]
    trajectory = facts.evidence.trajectory()
    lines += [*trajectory.remarks, *trajectory.notes] if trajectory else facts.evidence.trajectory_faults.values()
    return "\n".join(one_line(line, 300) for line in lines)


def _changed_files(facts: Facts) -> tuple[str, list[int]]:
    """The listing, and the steps that wrote each file, or else the first and last that name it."""
    if facts.rebuild.changes is None:
        return "", []
    lines, notable = describe_changes(facts.rebuild.changes), []
    for index, change in enumerate(facts.rebuild.changes.files[:_FILES_TRACED]):
        if naming := steps_naming(facts.evidence.steps(), change.path):
            lines[index] += f", named in steps {_numbers(naming, 8)}"
            writing = steps_writing(facts.evidence.steps(), change.path)
            lines[index] += f", written in {_numbers(writing, 8)}" if writing else ""
            notable += [(writing or naming)[-1], (writing or naming)[0]]
    return "\n".join(lines), notable


def write_brief(facts: Facts, task: Task | None, prompts: Prompts) -> str:
    case, rebuild, steps = facts.case, facts.rebuild, facts.evidence.steps()
    changed, notable = _changed_files(facts)
    notes = [note for note in rebuild.notes if not note.startswith(KEEP_THESE_LINES)]
    near_grading = steps_near_grading(steps)
    files = facts.evidence.listing(".")
    # Verifier, tests and gold solution first: a long list loses its middle.
    ranked = sorted(files, key=lambda name: (not name.startswith(("task/tests", "task/sol")), "verifier/" in name))
    config = task.config if task else TaskConfig()
    verifier, has_user = config.verifier, case.trial.surroundings.user_agent is not None
    return prompts.render(
        "judge/brief.md.j2",
        case=case,
        rebuild=rebuild,
        trial=fit(_about_trial(facts), 300),
        time_limit=case.trial.config.agent_timeout(config.agent.timeout_sec),
        recorded=describe_verification(facts.recorded, case.rule),
        reruns=[describe_verification(rerun, case.rule) for rerun in rebuild.reruns[:5]],
        oracle=facts.oracle and describe_verification(facts.oracle.verification, case.rule),
        nop=facts.nop and describe_verification(facts.nop.verification, case.rule),
        replay_notes=fit(clean("\n".join([rebuild.reason, *notes])), 400),
        instruction=fit(clean(_instruction(facts, task)), 2800),
        task_missing=task is None,
        simulated_user=has_user,
        told=fit(clean(simulated_users_messages(facts.evidence, case.trial)), 2000) if has_user else "",
        logs=log_overview(facts.evidence),
        more_instructions=bool(case.trial.config.extra_instruction_paths),
        failed_tests=fit(clean("\n".join(sorted(facts.recorded.failed_tests))), 300),
        verifier_output=excerpt_of_output(clean(facts.recorded.output), 1000),
        changed_files=fit(clean(changed), 600),
        step_count=len(steps),
        outline=outline(steps, notable + near_grading[:10], 2000),
        near_grading=_numbers(near_grading, 20),
        files=fit(clean("\n".join(f"{name} ({files[name]:,} bytes)" for name in ranked)), 600),
        shared_proofs=facts.shared_proofs,
        bases=list(facts.states),
        separate_verifier=verifier.environment_mode == "separate" or verifier.environment is not None,
    )
