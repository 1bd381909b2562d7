"""What the agent was told, where the task's instruction is not at hand or was not what it got."""

from judge.common.files import BadRecord, read_json
from judge.hearing.evidence import Evidence
from judge.records.trajectory.load import parse_atif
from judge.records.trajectory.model import Step
from judge.records.trial import Trial


def opening_messages(evidence: Evidence) -> str:
    """All that came before the agent's first step, which holds the instruction."""
    opening: list[Step] = []
    for step in evidence.steps():
        if step.source == "agent" and not step.copied:
            break
        if step.message and not step.copied:
            opening.append(step)
    return _with_numbers([step for step in opening if step.source == "user"] or opening)


def simulated_users_messages(evidence: Evidence, trial: Trial) -> str:
    """From the agent's own record, or else from the commands by which the simulated user spoke to it."""
    said = [step for step in evidence.steps() if step.source == "user" and step.message and step.subagent is None]
    if said:
        return _with_numbers(said)
    try:
        user = parse_atif(read_json(trial.path / "user-agent" / "trajectory.json", trial.path))
    except BadRecord:
        return ""
    values = [str(value) for step in user.steps for call in step.calls for value in call.arguments.values()]
    return "\n\n".join(f"[trial/user-agent/trajectory.json]\n{value}" for value in values if "acpx" in value)


def _with_numbers(steps: list[Step]) -> str:
    return "\n\n".join(f"[step {step.number}]\n{step.message}" for step in steps)
