"""Rebuilding one submission and rerunning its verifier."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from judge.records.case import Case
from judge.records.trajectory.model import Trajectory
from judge.replay.compare.consequences import Consequences, weigh
from judge.replay.compare.copied import step_copied_from
from judge.replay.compare.fidelity import Doubt, Fidelity, FidelityInputs, assess
from judge.replay.compare.turns import ReplayTurn, edits_in_messages, turns_of, without_differences
from judge.replay.compare.verifier_runs import same_results, tells_apart, was_too_slow
from judge.replay.deliverables import names_to_be_made
from judge.replay.play.playback import Played
from judge.replay.results import Rebuild, RebuiltFrom
from judge.replay.saved_artifacts import ArtifactDifference
from judge.replay.state import FirstLook, State
from judge.replay.submission import Recorded, Replayed, Restored
from judge.replay.task_sandboxes import TaskSandboxes
from judge.verifier.recorded import recorded_verification
from judge.verifier.results import Verification

_MOST_NOTES = 8


@dataclass(frozen=True)
class _Try:
    """One replay of a trajectory, with its first rerun."""

    work: Replayed
    state: State
    look: FirstLook
    played: Sequence[Played]
    consequences: Consequences
    evidence: FidelityInputs
    fidelity: Fidelity
    notes: list[str]

    @property
    def may_go_otherwise(self) -> bool:
        """Whether a race, a busy machine or output that varies by itself could be all that went wrong."""
        recorded, rerun = self.evidence.recorded, self.look.verification
        return (
            any(each.comparison and each.comparison.is_timing for each in self.played)
            or any(playback.had_background_work for playback in self.work.playbacks.values())
            or was_too_slow(recorded, rerun)
            or (bool(self.consequences.worth_repeating) and same_results(recorded, rerun))
        )


@dataclass(frozen=True)
class Rebuilding:
    sandboxes: TaskSandboxes
    untouched: State
    case: Case
    reruns: int
    keep: bool  # whether the caller wants the state and its changes, or only the findings
    states: ExitStack  # closes them if the rebuild fails

    def of_task_state(self, state: State, name: RebuiltFrom) -> Rebuild:
        """An oracle or nop trial. Its first rerun is the one that all trials of the task share."""
        first = state.baseline().verification
        evidence = self._evidence(state, first, exact=True)
        image_id = self.sandboxes.engine.prepare(self.sandboxes.plan.environment.blueprint)
        return self._result(state, evidence, assess(evidence), name, image_id)

    def from_artifacts(self, recorded: Recorded) -> tuple[Rebuild, State]:
        state, look = self._first_look(Restored(recorded))
        evidence = self._evidence(state, look.verification, exact=True)
        fidelity = assess(evidence)
        if not recorded.artifacts_are_all:
            reason = "There is no trajectory to replay, and the saved artifacts may be only a part of the submission."
            fidelity = Fidelity("unavailable", reason)
        return self._result(state, evidence, fidelity, "artifacts", look.image_id), state

    def from_trajectory(self, work: Replayed, trajectory: Trajectory) -> tuple[Rebuild, State]:
        tried = self._replay(work, trajectory)
        if tried.fidelity.status == "diverged" and tried.may_go_otherwise:
            tried.state.close()
            again = replace(work, script=replace(work.script, is_patient=True), playbacks={}, differences={})
            tried = self._replay(again, trajectory, earlier=tried)
        state, look, evidence, fidelity, notes = tried.state, tried.look, tried.evidence, tried.fidelity, tried.notes
        work, doubts = tried.work, evidence.doubts
        differences = any(work.differences.values())
        if not differences:
            rebuild = self._result(state, evidence, fidelity, "trajectory", look.image_id, notes)
            rebuild.copied_from_step = step_copied_from(tried.played)
            return rebuild, state
        # The replay was judged bare, so that the artifacts cannot paper over a step that went wrong.
        state.close()
        state, look = self._first_look(replace(work, laid=work.differences, playbacks={}, differences={}))
        evidence = replace(self._evidence(state, look.verification), doubts=doubts, exact=True)
        if fidelity.status == "reproduced":
            fidelity = assess(evidence)
        elif fidelity.status == "diverged":
            agrees = "agrees" if same_results(evidence.recorded, look.verification) else "still disagrees"
            ending = f" With the saved artifacts laid on top, the rerun {agrees} with the record."
            fidelity = replace(fidelity, reason=fidelity.reason + ending)
        return self._result(state, evidence, fidelity, "trajectory+artifacts", look.image_id, notes), state

    def _replay(self, work: Replayed, trajectory: Trajectory, earlier: _Try | None = None) -> _Try:
        state, look = self._first_look(work)
        playbacks = list(work.playbacks.values())
        played = [each for playback in playbacks for each in playback.moves]
        unknown = [call for playback in playbacks for call in playback.unknown]
        has_calls = bool(played) or any(step.calls for step in trajectory.steps)
        if not has_calls and not unknown:
            unknown = edits_in_messages(trajectory)
        turns = turns_of(played, unknown, trajectory)
        if earlier:
            turns = without_differences(turns, _varying(earlier, played))
        found = self._weigh(turns, work)
        differences = [difference for each in work.differences.values() for difference in each]
        doubts = [*found.doubts, *map(Doubt, trajectory.notes), *map(_artifact_doubt, differences)]
        evidence = replace(
            self._evidence(state, look.verification, reruns=1 if differences else self.reruns),
            doubts=doubts,
            offline_steps=[step for playback in playbacks for step in playback.offline],
            outputs_agreed=sum(playback.agreed for playback in playbacks),
            has_calls=has_calls,
        )
        fidelity = assess(evidence)
        notes = [*_notes(doubts), *_harmless_calls(found), *(note for it in playbacks for note in it.notes)]
        if earlier and fidelity.status != "diverged":
            notes.append(f"This is the second replay. Of the first: {earlier.fidelity.reason}")
        return _Try(work, state, look, played, found, evidence, fidelity, notes)

    def _weigh(self, turns: Sequence[ReplayTurn], work: Replayed) -> Consequences:
        instruction = self.sandboxes.plan.task.instruction
        # Asking the untouched task what it lacks costs a container, so only a difference is worth it.
        has_difference = any(turn.comparison and turn.comparison.difference for turn in turns)
        to_be_made = names_to_be_made(instruction, self.sandboxes.untouched()) if has_difference else set()
        artifacts = [artifact for stage in work.recorded.artifacts.values() for artifact in stage]
        saved = {posixpath.basename(entry.path) for artifact in artifacts for entry in artifact.entries}
        return weigh(turns, instruction, to_be_made, saved)

    def _first_look(self, work: Replayed | Restored) -> tuple[State, FirstLook]:
        state = State(self.sandboxes, work)
        self.states.callback(state.close)
        # Reruns from one snapshot differ only by the verifier, not by the replay.
        save = True if self.reruns > 1 else None if self.keep else False
        return state, state.first_look(note_changes=self.keep, save=save)

    def _evidence(self, state: State, first: Verification, *, reruns: int = 0, exact: bool = False) -> FidelityInputs:
        recorded = recorded_verification(self.case.trial)
        further = (state.attempt().verification for _ in range(1, reruns or self.reruns))
        return FidelityInputs(
            recorded,
            [_vindicated(rerun, recorded) for rerun in (first, *further)],
            self.case.rule.passes(self.case.reward),
            untouched=lambda: self.untouched.baseline().verification,
            again=lambda: state.attempt().verification,
            task_match=self.case.task_match,
            exact=exact,
        )

    def _result(
        self,
        state: State,
        evidence: FidelityInputs,
        fidelity: Fidelity,
        source: RebuiltFrom,
        image_id: str,
        notes: Sequence[str] = (),
    ) -> Rebuild:
        changed = self.case.task_match == "changed" and fidelity.status != "diverged"
        return Rebuild(
            replay=fidelity.status,
            reason=fidelity.reason,
            rebuilt_from=source,
            diverged_step=fidelity.step,
            notes=[*(["The task has changed since the trial."] if changed else []), *notes],
            image_id=image_id,
            reruns=list(evidence.reruns),
            changes=state.changes() if self.keep else None,
        )


def _vindicated(rerun: Verification, recorded: Verification) -> Verification:
    """A rerun that says test by test what the record says was not stopped by the lack of a network."""
    if not rerun.could_run and rerun.failures and recorded.failures and not tells_apart(rerun, recorded):
        return rerun.model_copy(update={"could_run": True, "error": None})
    return rerun


def _varying(earlier: _Try, played: Sequence[Played]) -> set[int]:
    """The moves, of those worth repeating, that two replays from the same files printed differently."""
    pairs = enumerate(zip(earlier.played, played, strict=False))
    differing = {index for index, (one, other) in pairs if one.comparison != other.comparison}
    return differing & earlier.consequences.worth_repeating


def _artifact_doubt(difference: ArtifactDifference) -> Doubt:
    return Doubt(
        f"The replay {'made another' if difference.replayed else 'did not make the saved'} {difference.saved.path}."
    )


def _notes(doubts: Sequence[Doubt]) -> Iterator[str]:
    ranked = sorted(doubts, key=lambda doubt: (not doubt.decisive, not doubt.hard))
    yield from (doubt.text for doubt in ranked[:_MOST_NOTES])
    if ranked[_MOST_NOTES:]:
        yield f"There are {len(ranked) - _MOST_NOTES} more differences like these."


def _harmless_calls(found: Consequences) -> Iterator[str]:
    for call in {call.tool: call for call in reversed(found.harmless_calls)}.values():
        reason = call.reason.rstrip(".")
        yield f"Step {call.step} called {call.tool}, which was not replayed: {reason}. It seems to change no file."
