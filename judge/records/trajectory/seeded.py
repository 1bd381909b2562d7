"""History that Harbor loaded into the agent's session before the trial. It is in the trajectory, but never ran here."""

from dataclasses import replace
from pathlib import Path

from judge.common.files import BadRecord, is_file_inside, read_json, read_text
from judge.records.task import Task
from judge.records.trajectory.atif import Document
from judge.records.trajectory.model import Step, Trajectory
from judge.records.trial import Trial

_CLOCK_SLACK_SEC = 60  # the container's clock stamps the steps, and the host's the trial


def with_seeded_marked(trajectory: Trajectory, trial: Trial, task: Task | None) -> Trajectory:
    """Most of Harbor's converters record such steps like any others."""
    instruction = task.instruction_files[0] if task else None
    seed = instruction.with_name("trajectory.json") if instruction else None
    from_task = bool(task and seed and is_file_inside(seed, task.path))
    from_trial = bool(trial.surroundings.agent.load_trajectory)
    if not trajectory.steps or not (from_task or from_trial):
        return trajectory
    steps = [step for step in trajectory.steps if step.task_step == trajectory.steps[0].task_step]
    count = _up_to_last_call_of(seed, steps) if seed and not from_trial else 0
    count = count or (_before_instruction(read_text(instruction), steps) if instruction else 0)
    count = count or _before_the_start(trial, steps)
    if not count:
        return trajectory
    marked = tuple(replace(step, copied=True) if at < count else step for at, step in enumerate(trajectory.steps))
    remark = f"Steps 1 to {count} are history that was loaded before the trial began. They are not the agent's work."
    return replace(trajectory, steps=marked, remarks=(*trajectory.remarks, remark))


def _up_to_last_call_of(seed: Path, steps: list[Step]) -> int:
    try:
        seeded = [step for step, _ in Document.of(read_json(seed), seed).paired_steps()]
    except BadRecord:
        return 0
    # An id alone will not do, since many harnesses number their calls afresh in each session.
    waiting = [(call.id, call.name, call.arguments) for step in seeded for call in step.calls]
    messages = {step.message for step in seeded if step.message}
    count = 0
    for at, step in enumerate(steps, 1):
        calls = [(call.id, call.name, call.arguments) for call in step.calls]
        if calls != waiting[: len(calls)]:
            break
        del waiting[: len(calls)]
        if calls or (step.source == "agent" and step.message in messages):
            count = at
    return 0 if waiting else count


def _before_instruction(instruction: str, steps: list[Step]) -> int:
    """The last time that it is given, because the history may be of an earlier try at the same task."""
    ending = instruction.strip()[-200:]
    given = [at for at, step in enumerate(steps) if step.source == "user" and step.message.strip().endswith(ending)]
    given = [at for at in given if steps[at].subagent is None]
    return given[-1] if ending and given and any(step.source == "agent" for step in steps[: given[-1]]) else 0


def _before_the_start(trial: Trial, steps: list[Step]) -> int:
    execution = trial.phases[0].agent_execution
    if execution is None or execution.started_at is None:
        return 0
    count = 0
    for at, step in enumerate(steps, 1):
        if step.timestamp and (execution.started_at - step.timestamp).total_seconds() > _CLOCK_SLACK_SEC:
            count = at
    return count if count < len(steps) else 0
