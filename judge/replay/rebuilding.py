"""Rebuilding one submission and rerunning its verifier."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from judge.records.case import Case
from judge.records.trajectory.model import Trajectory
from judge.replay.compare.fidelity import Doubt, Fidelity, FidelityInputs, assess
from judge.replay.compare.verifier_runs import same_results, tells_apart
from judge.replay.results import Rebuild, RebuiltFrom
from judge.replay.state import FirstLook, State, TaskSandboxes
from judge.replay.submission import Recorded, Replayed, Restored
from judge.verifier.recorded import recorded_verification
from judge.verifier.results import Verification

if TYPE_CHECKING:
    from judge.replay.play.playback import Playback

_MOST_NOTES = 5  # of one kind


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
        state, look = self._first_look(work)
        playbacks = list(work.playbacks.values())
        differences = [difference for found in work.differences.values() for difference in found]
        doubts = [*_replay_doubts(playbacks), *map(Doubt, trajectory.notes)]
        doubts += [
            Doubt(f"The replay {'made another' if it.replayed else 'did not make the saved'} {it.saved.path}.")
            for it in differences
        ]
        evidence = replace(
            self._evidence(state, look.verification, reruns=1 if differences else self.reruns),
            doubts=doubts,
            offline_steps=[step for playback in playbacks for step in playback.offline],
            outputs_agreed=sum(playback.agreed for playback in playbacks),
        )
        fidelity, notes = assess(evidence), [*_notes(doubts), *(note for it in playbacks for note in it.notes)]
        if not differences:
            return self._result(state, evidence, fidelity, "trajectory", look.image_id, notes), state
        # The replay was judged bare, so that the artifacts cannot paper over a step that went wrong.
        state.close()
        state, look = self._first_look(Replayed(work.recorded, work.script, work.replay_network, work.differences))
        evidence = replace(self._evidence(state, look.verification), doubts=doubts, exact=True)
        if fidelity.status == "reproduced":
            fidelity = assess(evidence)
        elif fidelity.status == "diverged":
            agrees = "agrees" if same_results(evidence.recorded, look.verification) else "still disagrees"
            ending = f" With the saved artifacts laid on top, the rerun {agrees} with the record."
            fidelity = replace(fidelity, reason=fidelity.reason + ending)
        return self._result(state, evidence, fidelity, "trajectory+artifacts", look.image_id, notes), state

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


def _replay_doubts(playbacks: Sequence["Playback"]) -> Iterator[Doubt]:
    for playback in playbacks:
        for it in playback.mismatches:
            cause = " for lack of the network" if it.step in playback.offline else ""
            yield Doubt(f"Step {it.step} went otherwise{cause}: {it.detail.rstrip('.')}.", it.step, it.hard)
        for call in playback.unknown:
            yield Doubt(
                f"Step {call.step} called {call.tool}, which was not replayed: {call.reason.rstrip('.')}.", call.step
            )


def _notes(doubts: Sequence[Doubt]) -> Iterator[str]:
    for hard in (True, False):
        texts = [doubt.text for doubt in doubts if doubt.hard == hard]
        yield from texts[:_MOST_NOTES]
        if texts[_MOST_NOTES:]:
            yield f"{len(texts) - _MOST_NOTES} more {'like these' if hard else 'steps printed other text'}."
