"""An experiment, and what running it with its controls showed. These values are stored in run folders."""

from typing import Literal

from pydantic import BaseModel

Base = Literal["submission", "oracle", "untouched", "plain"]  # `plain` has nothing of the task's image
ProofKind = Literal[
    "missing_check", "ablation", "clerical", "fair_check", "flaky", "gold_fails", "small_fix", "uncontrolled"
]


class Experiment(BaseModel):
    """All that is needed to run a proof again."""

    kind: ProofKind = "uncontrolled"  # what releases without controls stored
    script: str = ""  # clerical, small_fix: the change to the work
    check: str = ""  # missing_check: a script that exits with 0 if the requirement is met
    requirement: str = ""  # missing_check: the quote that asks for it
    remove: list[str] = []  # ablation: the tampered or leaked paths
    edit_tests: str = ""  # fair_check: a script that edits /tests
    edit_gold: str = ""  # missing_check, fair_check: a script that corrects /solution


class Control(BaseModel):
    """One thing that had to be so, and whether it was."""

    name: str
    text: str
    held: bool | None = None  # None when it could not be run, which is stored by leaving it out
    detail: str = ""  # what was seen instead, and what to do about it
    trial_id: str | None = None  # the other trial that it ran on


class Proof(Experiment):
    record: str = ""
    base: Base = "submission"
    reward: float | None = None  # with `passed`, the result of the experiment itself
    passed: bool = False
    files_changed: int | None = None
    lines_changed: int | None = None
    tests_patch: str = ""  # what `edit_tests` did, as a unified diff from the task's folder
    gold_patch: str = ""  # likewise for `edit_gold`
    controls: list[Control] = []  # in the order run, up to the first that did not hold

    @property
    def experiment(self) -> Experiment:
        return Experiment(**self.model_dump(include=set(Experiment.model_fields)))

    @property
    def failed_control(self) -> Control | None:
        return next((control for control in self.controls if not control.held), None)

    @property
    def holds(self) -> bool:
        return bool(self.controls) and self.failed_control is None

    @property
    def refusal(self) -> str:
        """Why it does not hold, for whoever proposed it."""
        control = self.failed_control
        if control is None:
            return ""
        ending = "could not be run" if control.held is None else "failed"
        return f"the control `{control.name}` {ending}. It needs this: {control.text} {control.detail}".strip()
