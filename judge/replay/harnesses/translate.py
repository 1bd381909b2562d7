"""Finds the translator for each call, and gives each action its step and its recorded time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import groupby

from judge.records.trajectory.model import Call, Step, Trajectory
from judge.replay.actions import Action, Move, Script, Type, Untranslated
from judge.replay.harnesses.base import CannotTranslate, Context, Translator, json_object
from judge.replay.harnesses.claude_code import CLAUDE_CODE
from judge.replay.harnesses.codex import CODEX
from judge.replay.harnesses.gemini_cli import GEMINI_CLI
from judge.replay.harnesses.mini_swe import MINI_SWE
from judge.replay.harnesses.openclaw import OPENCLAW
from judge.replay.harnesses.opencode import OPENCODE
from judge.replay.harnesses.openhands import OPENHANDS
from judge.replay.harnesses.prompt_returns import with_endings
from judge.replay.harnesses.terminus import TERMINUS
from judge.replay.harnesses.user_mappings import MappedTool, ToolMap

HARNESSES = (TERMINUS, CLAUDE_CODE, CODEX, GEMINI_CLI, OPENHANDS, OPENCODE, OPENCLAW, MINI_SWE)
_NEVER_RAN = re.compile(r"<tool_use_error>|unsupported call|Validation failed for tool|Tool \"?[\w.-]+\"? not found")


def translate(trajectory: Trajectory, tool_map: ToolMap | None = None) -> Script:
    own = next((each for each in HARNESSES if trajectory.harness.lower() in each.names), None)
    has_calls = any(step.calls for step in trajectory.steps)
    translation = _Translation(
        trajectory.harness,
        harnesses=[own, *HARNESSES] if own else list(HARNESSES),
        text_readers=[own] if own else [] if has_calls else list(HARNESSES),
        mapped=tool_map.root.get(trajectory.harness, {}) if tool_map else {},
        has_subagents=any(step.subagent for step in trajectory.steps),
    )
    moves: list[Move] = []
    spans = {}
    for task_step, grouped in groupby(
        (step for step in trajectory.steps if not step.copied), lambda step: step.task_step
    ):
        steps = list(grouped)
        moves += with_endings(translation.moves_of(steps, stamps_after=bool(own and own.stamps_after)))
        if moments := [step.timestamp for step in steps if step.timestamp]:
            spans[task_step] = min(moments), max(moments)
    last = trajectory.steps[-1] if trajectory.steps else Step(1, "agent")
    unread = [Untranslated(last.number, "a part of the trajectory", note, last.task_step) for note in trajectory.notes]
    return Script(tuple(moves), (*translation.untranslated, *unread), spans)


@dataclass
class _Translation:
    name: str
    harnesses: list[Translator]  # in the order in which their tools are tried
    text_readers: list[Translator]
    mapped: Mapping[str, MappedTool]
    has_subagents: bool
    untranslated: list[Untranslated] = field(default_factory=list)

    def moves_of(self, steps: list[Step], *, stamps_after: bool) -> list[Move]:
        context = Context(steps[0], self.has_subagents)
        moves = []
        for at, step in enumerate(steps):
            context.step = step if step.calls else replace(step, calls=tuple(self._calls_in_text(step)))
            actions = [action for call in context.step.calls for action in self._actions_of(call, context)]
            began = step.timestamp
            if began and stamps_after:
                began -= timedelta(seconds=sum(action.wait_sec for action in actions if isinstance(action, Type)))
            later = (
                steps[after].timestamp for after in range(at + 1, len(steps)) if steps[after].subagent == step.subagent
            )
            following = next(filter(None, later), None) if began and actions else None
            window = max((following - began).total_seconds(), 0) if following and began else None
            moves += [Move(step.number, action, step.task_step, began, window) for action in actions]
        return moves

    def _calls_in_text(self, step: Step) -> list[Call]:
        unknown_harness = len(self.text_readers) > 1
        if unknown_harness and not step.observation:  # Only an answer tells a command from a mention of one.
            return []
        try:
            calls = next(filter(None, (harness.calls_in_text(step) for harness in self.text_readers)), [])
            if unknown_harness and not calls and step.source == "agent":
                raise CannotTranslate("it has a result, but no tool call and no command in a known form")
        except CannotTranslate as reason:
            self.untranslated.append(Untranslated(step.number, "the message", str(reason), step.task_step))
            return []
        return calls

    def _actions_of(self, call: Call, context: Context) -> Sequence[Action]:
        try:
            return self._translate(call, context)
        except CannotTranslate as reason:
            if not _never_ran(call):
                step = context.step
                self.untranslated.append(Untranslated(step.number, call.name, str(reason), step.task_step))
            return []

    def _translate(self, call: Call, context: Context) -> Sequence[Action]:
        if call.name in self.mapped:
            return self.mapped[call.name].translate(call, context)
        for harness in self.harnesses:
            if tool := next((tool for tool in harness.tools if tool.fits(call)), None):
                borrowed = self.name.lower() not in harness.names
                if borrowed and _never_ran(call):
                    return []
                # Two harnesses have a `bash(command)`; the form of its result tells which this one is like.
                if borrowed and harness is OPENCODE and "returncode" in (call.result or "")[:20]:
                    continue
                return tool.translate(call, context)
            if call.name in harness.harmless:
                return []
        raise CannotTranslate(
            f"it is not a known tool. Describe it under [tools.{self.name}.{call.name}] in rehear.toml"
        )


def _never_ran(call: Call) -> bool:
    result = call.result or ""
    return bool(_NEVER_RAN.match(result)) or json_object(result).keys() == {"status", "tool", "error"}
