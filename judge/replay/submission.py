"""The work of a recorded trial: its trajectory replayed, its saved artifacts, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from judge.common.files import is_file_inside, read_bytes
from judge.records.trial import Phase, Trial
from judge.replay import saved_artifacts as saved
from judge.replay.harness_set_ups import HarnessSetUp
from judge.replay.recipes import Recipe
from judge.replay.saved_artifacts import ArtifactDifference
from judge.replay.typed_text import typed_texts
from judge.verifier.artifacts import Collected
from judge.verifier.downloads.signs import shows_download
from judge.verifier.plan import Plan, Stage
from judge.verifier.results import Verification
from judge.verifier.uploads import entries_of
from judge.verifier.workspace import AGENT_LOGS, Workspace
from sandbox.base import Entry
from sandbox.downloads.access import Download

if TYPE_CHECKING:
    from judge.replay.actions import Script
    from judge.replay.harnesses.catalog import KnownAgent
    from judge.replay.play.playback import Playback

ByStage = Mapping[str | None, Sequence[Collected]]
_MAX_SCANNED_BYTES = 2**20


@dataclass
class Recorded:
    """A trial, seen stage by stage."""

    trial: Trial
    plan: Plan

    def phase(self, stage: Stage) -> Phase | None:
        return next((phase for phase in self.trial.phases if phase.step_name == stage.name), None)

    @cached_property
    def stages(self) -> Sequence[Stage]:
        """Those that the trial reached."""
        reached = [index for index, stage in enumerate(self.plan.stages) if self.phase(stage)]
        return self.plan.stages[: max(reached) + 1] if reached else self.plan.stages

    @cached_property
    def artifacts(self) -> ByStage:
        return {
            stage.name: saved.read_saved(self.trial.folder_of(phase) / "artifacts", self.trial.path, stage.artifacts)
            for stage in self.stages
            if (phase := self.phase(stage))
        }

    @property
    def has_artifacts(self) -> bool:
        return any(artifact.entries for artifacts in self.artifacts.values() for artifact in artifacts)

    @property
    def artifacts_are_all(self) -> bool:
        return all(
            stage.verifier.separate and saved.is_complete(self.artifacts.get(stage.name, ()), stage.artifacts)
            for stage in self.stages
        )

    def agent_log(self, stage: Stage) -> list[Entry]:
        """The trajectory, for a verifier that reads it. The rest of agent/ can hold keys, and stays out."""
        phase = self.phase(stage)
        path = self.trial.folder_of(phase) / "agent" / "trajectory.json" if phase else None
        if path is None or not is_file_inside(path, self.trial.path) or not self._reads_agent_logs:
            return []
        return entries_of([path], path.parent, AGENT_LOGS, within=self.trial.path)

    @cached_property
    def _reads_agent_logs(self) -> bool:
        task = self.plan.task
        files = [task.path / "task.toml", *task.files("tests"), *task.files("steps")]
        return any(AGENT_LOGS.encode() in read_bytes(it) for it in files if it.stat().st_size < _MAX_SCANNED_BYTES)


@dataclass
class Replayed(Recipe):
    """The trajectory, then `laid` on top. The first replay's playbacks and differences are kept."""

    recorded: Recorded
    script: "Script"
    replay_network: bool
    laid: Mapping[str | None, Sequence[ArtifactDifference]] = field(default_factory=dict)
    until: tuple[int, str | None] | None = None  # the last step to replay, and its stage
    playbacks: "dict[str | None, Playback]" = field(default_factory=dict)
    differences: dict[str | None, list[ArtifactDifference]] = field(default_factory=dict)
    downloads: dict[str | None, list[Download]] = field(default_factory=dict)
    agent: "KnownAgent | None" = None
    harness_set_up: HarnessSetUp | None = None
    had_proxy = False
    leaves_files = True

    @cached_property
    def shows_download(self) -> bool:
        return any(map(shows_download, typed_texts(self.script)))

    def last_stage(self, plan: Plan) -> int:
        names = [stage.name for stage in self.recorded.stages]
        return names.index(self.until[1]) if self.until and self.until[1] in names else len(names) - 1

    def network(self, stage: Stage) -> bool:
        return self.replay_network and stage.agent_network.on

    def do(self, workspace: Workspace) -> None:
        from judge.replay.play.player import play
        from judge.replay.surroundings import place_skills

        stage = workspace.stage
        phase = self.recorded.phase(stage)
        error = phase.exception_info if phase else None
        timed_out = error is not None and error.exception_type == "AgentTimeoutError"
        seconds = phase.agent_execution.seconds if phase and phase.agent_execution else None
        notes = place_skills(workspace, self.agent, self.recorded.trial, workspace.plan.task)
        notes += filter(None, [workspace.progress.set_up_note])
        self.had_proxy |= workspace.connect("replay", stage.agent_network, expected=self.shows_download)
        playback = play(
            self.script,
            workspace.sandbox,
            user=stage.agent_user,
            cwd=workspace.plan.environment.blueprint.workdir,
            env=workspace.plan.agent_env,
            task_step=stage.name,
            until_step=self.until[0] if self.until else None,
            agent_seconds=seconds or (stage.agent_timeout_sec if timed_out else None),
            timed_out=timed_out,
        )
        if workspace.progress.index == 0:
            playback = replace(playback, notes=(*notes, *playback.notes))
        self.playbacks.setdefault(stage.name, playback)
        self.downloads.setdefault(stage.name, workspace.take_downloads())
        saved.lay_on(workspace, self.laid.get(stage.name, ()))

    def verify(self, workspace: Workspace) -> Verification:
        stage = workspace.stage
        kept = self.recorded.artifacts.get(stage.name, ())

        def compare(replayed: list[Collected]) -> None:
            self.differences[stage.name] = saved.differences(kept, replayed)

        is_due = stage.name not in self.differences and not self.laid and any(artifact.entries for artifact in kept)
        return workspace.verify(beside=self.recorded.agent_log(stage), inspect=compare if is_due else None)


@dataclass
class Restored(Recipe):
    """The saved artifacts alone."""

    recorded: Recorded
    leaves_files = True

    def last_stage(self, plan: Plan) -> int:
        return len(self.recorded.stages) - 1

    def do(self, workspace: Workspace) -> None:
        saved.restore(workspace, self.recorded.artifacts.get(workspace.stage.name, ()))

    def verify(self, workspace: Workspace) -> Verification:
        # The hooks ran before the artifacts were saved. Run again, they would overwrite them from an untouched task.
        return workspace.verify(hooks=False)
