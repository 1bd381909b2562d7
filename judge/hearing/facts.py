"""What code has established about a case before any judge is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from judge.hearing.evidence import Evidence
from judge.hearing.tools.execute import Commands, describe_changes
from judge.hearing.verdict import Base
from judge.records.case import Case
from judge.replay.results import Attempt, Rebuild
from judge.replay.task_states import State
from judge.verifier.results import Verification


@dataclass(frozen=True)
class Facts:
    case: Case
    evidence: Evidence
    recorded: Verification
    rebuild: Rebuild
    oracle: Attempt | None = None
    nop: Attempt | None = None
    states: Mapping[Base, State] = field(default_factory=dict)

    @property
    def is_faithful(self) -> bool:
        """Whether the rebuilt submission may stand for what the agent left."""
        return self.rebuild.replay != "diverged"

    def open_commands(self) -> Commands:
        """Commands for which each of these facts is already a record that can be cited."""
        commands = Commands(self.evidence, self.states, "submission", self.case.rule)
        for number, rerun in enumerate(self.rebuild.reruns, 1):
            commands.note_attempt(f"rerun{number}", "submission", Attempt(verification=rerun))
        if self.oracle:
            commands.note_attempt("oracle", "oracle", self.oracle)
        if self.nop:
            commands.note_attempt("nop", "untouched", self.nop)
        if changes := self.rebuild.changes:
            listing = describe_changes(changes) or ["The agent changed no file."]
            commands.note_fact("changes", "submission", "\n".join([*listing, *(each.diff for each in changes.files)]))
        return commands
