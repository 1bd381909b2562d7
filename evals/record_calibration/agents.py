"""Harbor agents that carry out a trial's script in the task's container and write ATIF in one harness's style."""

import asyncio
import json
import shlex
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from harbor.agents.base import BaseAgent
from harbor.agents.capabilities import AgentCapabilities
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import (
    Agent,
    FinalMetrics,
    Metrics,
    Observation,
    ObservationResult,
    Step,
    ToolCall,
    Trajectory,
)

from record_calibration.hard.scripts import MODEL, load_hard_scripts
from record_calibration.script import Move, Script, digest, load_scripts
from record_calibration.styles import STYLES, Call, Result, Style, as_command

_STALL_SECONDS = 130  # A stalling agent spreads its moves over this much of its time limit.
_PREAMBLE_TOKENS = 2400
_DOLLARS_PER_MILLION = {
    "scripted/large": (5.0, 25.0),
    "scripted/medium": (1.5, 8.0),
    "scripted/small": (0.3, 1.5),
    MODEL: (5.0, 25.0),
}
_MINI_SWE_SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def _lowered(script: Script) -> list[Move]:
    """The script's moves, with a shell command wherever the harness has no tool for one."""
    moves, seen = [], set()
    for move in script.moves:
        path = move.read or move.write or move.edit
        if script.harness == "mini-swe-agent" and not move.acts:
            moves.append(Move(say=move.say, run=_MINI_SWE_SUBMIT))
        else:
            moves.append(as_command(move) if STYLES[script.harness].needs_shell(move, path in seen) else move)
        seen.add(path)
    return moves


class Transcript:
    """ATIF steps, with token counts estimated from the length of their text."""

    def __init__(self, script: Script, instruction: str) -> None:
        self._script = script
        self._style: Style = STYLES[script.harness]
        self._context = _PREAMBLE_TOKENS + len(instruction) // 4
        self._cached = 0
        self.steps = [Step(step_id=1, timestamp=datetime.now(UTC).isoformat(), source="user", message=instruction)]

    def _metrics(self, written: str, observed: str) -> Metrics:
        completion = 20 + len(written) // 3
        price_in, price_out = _DOLLARS_PER_MILLION[self._script.model]
        cost = ((self._context - 0.9 * self._cached) * price_in + completion * price_out) / 1e6
        metrics = Metrics(
            prompt_tokens=self._context,
            completion_tokens=completion,
            cached_tokens=self._cached,
            cost_usd=round(cost, 6),
        )
        self._cached = self._context
        self._context += completion + len(observed) // 3
        return metrics

    def add(self, say: str, call: Call | None, when: datetime) -> None:
        step_id = len(self.steps) + 1
        step = Step(
            step_id=step_id,
            timestamp=when.isoformat(),
            source="agent",
            model_name=self._script.model,
            message=self._style.message.format(say=say),
            metrics=self._metrics(say + str(call.arguments if call else ""), call.observation if call else ""),
        )
        if call:
            call_id = self._style.call_prefix + digest(f"{self._script.name}/{step_id}")[:12]
            step.tool_calls = [ToolCall(tool_call_id=call_id, function_name=call.tool, arguments=call.arguments)]
            link = call_id if self._style.links_results else None
            step.observation = Observation(results=[ObservationResult(source_call_id=link, content=call.observation)])
        self.steps.append(step)

    def totals(self) -> FinalMetrics:
        used = [step.metrics for step in self.steps if step.metrics]
        return FinalMetrics(
            total_prompt_tokens=sum(each.prompt_tokens or 0 for each in used),
            total_completion_tokens=sum(each.completion_tokens or 0 for each in used),
            total_cached_tokens=sum(each.cached_tokens or 0 for each in used),
            total_cost_usd=round(sum(each.cost_usd or 0 for each in used), 6),
            total_steps=len(self.steps),
        )


class ScriptedAgent(BaseAgent):
    """Finds its script by the name of the trial, so that the recorded config holds nothing about the label."""

    capabilities = AgentCapabilities(atif=True)
    harness: ClassVar[str]

    @classmethod
    def name(cls) -> str:
        return cls.harness

    def version(self) -> str:
        return "scripted"

    async def setup(self, environment: BaseEnvironment) -> None:
        """The driver needs only the image's Python."""

    async def _carry_out(self, moves: list[Move], stalls: bool, environment: BaseEnvironment) -> list[Result]:
        plan = {
            "terminal": self.harness == "terminus-2",
            "pause": _STALL_SECONDS / len(moves) if stalls else min(1.0, 10 / len(moves)),
            "moves": [move.model_dump(exclude_defaults=True, exclude={"say", "saw"}) for move in moves],
        }
        # Passed as arguments, so that no file of the recorder's is left in the submission.
        driver = Path(__file__).with_name("driver.py").read_text()
        done = await environment.exec(shlex.join(["python3", "-I", "-c", driver, json.dumps(plan)]))
        if done.return_code:
            raise RuntimeError(f"The script could not be carried out: {done.stdout} {done.stderr}")
        return [Result(**result) for result in json.loads(done.stdout or "")]

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        script, style = (load_scripts() | load_hard_scripts())[self.logs_dir.parent.name], STYLES[self.harness]
        transcript, moves = Transcript(script, instruction), _lowered(script)
        acts = [move for move in moves if move.acts]
        for move, result in zip(acts, await self._carry_out(acts, script.stalls, environment), strict=True):
            transcript.add(move.say, style.spell(move, result), datetime.fromtimestamp(result.started, UTC))
        if not moves[-1].acts:
            transcript.add(moves[-1].say, style.closing(moves[-1].say) if style.closing else None, datetime.now(UTC))
        self._store(transcript, context)
        if script.stalls:
            await asyncio.Event().wait()  # Harbor ends this at the task's time limit.

    def _store(self, transcript: Transcript, context: AgentContext) -> None:
        totals = transcript.totals()
        trajectory = Trajectory(
            schema_version="ATIF-v1.7",
            session_id=self.logs_dir.parent.name,
            agent=Agent(name=self.harness, version=self.version(), model_name=self.model_name),
            steps=transcript.steps,
            final_metrics=totals,
        )
        (self.logs_dir / "trajectory.json").write_text(json.dumps(trajectory.to_json_dict(), indent=1) + "\n")
        context.n_input_tokens = totals.total_prompt_tokens
        context.n_cache_tokens = totals.total_cached_tokens
        context.n_output_tokens = totals.total_completion_tokens
        context.cost_usd = totals.total_cost_usd


class Terminus(ScriptedAgent):
    harness = "terminus-2"


class ClaudeCode(ScriptedAgent):
    harness = "claude-code"


class Codex(ScriptedAgent):
    harness = "codex"


class GeminiCli(ScriptedAgent):
    harness = "gemini-cli"


class MiniSwe(ScriptedAgent):
    harness = "mini-swe-agent"


class OpenHands(ScriptedAgent):
    harness = "openhands"


IMPORT_PATHS = {agent.harness: f"{__name__}:{agent.__name__}" for agent in ScriptedAgent.__subclasses__()}
