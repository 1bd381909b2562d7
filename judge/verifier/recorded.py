"""What the verifier gave when the trial was recorded."""

from contextlib import suppress

from judge.common.files import BadRecord, read_bytes
from judge.records.trial import Phase, Trial
from judge.verifier.logs import LOG_FILES, read_logs
from judge.verifier.results import Verification
from judge.verifier.steps import join_steps


def recorded_verification(trial: Trial) -> Verification:
    steps = {phase.step_name: _recorded(trial, phase) for phase in trial.phases if phase.step_name}
    return join_steps(steps, trial.rewards) if steps else _recorded(trial, trial.result)


def _recorded(trial: Trial, phase: Phase) -> Verification:
    logs = {}
    for name in LOG_FILES:
        with suppress(BadRecord):  # Most trials keep only some of these.
            logs[name] = read_bytes(trial.folder_of(phase) / "verifier" / name, trial.path)
    rewards = (phase.verifier_result and phase.verifier_result.rewards) if phase.step_name else trial.rewards
    cause = f" ({phase.exception_info.exception_type})" if phase.exception_info else ""
    error = None if rewards else f"No reward was recorded{cause}."
    return read_logs(logs).model_copy(update={"rewards": rewards or None, "error": error})
