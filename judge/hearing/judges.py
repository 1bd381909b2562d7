"""Who judges, and one hearing by one of them."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic

from harness_runners.base import Assignment, Harness, Limits, Tool, Transcript
from harness_runners.budget import Budget, Price
from harness_runners.registry import make_harness
from judge.common.prompts import Prompts
from judge.common.storage import sha256
from judge.hearing.brief import write_brief
from judge.hearing.facts import Facts
from judge.hearing.rubric import Criterion
from judge.hearing.rules import judge as rules
from judge.hearing.rules.quotes import Draft, Tools, apply_rules
from judge.hearing.session import Finding, Session
from judge.hearing.tools.schemas import verdict_tools
from judge.hearing.verdict import Record, Verdict
from judge.hearing.verdict_checks import decide
from judge.records.task import Task

RULES = "rules"


class Judge:
    """A harness, a model and a prompt. The harness is made on first use, so that a finished run resumes with no SDK."""

    def __init__(self, harness_name: str, model: str, prompt_digest: str, prices: Mapping[str, Price]) -> None:
        self.harness_name, self.model = harness_name, model
        self.id = f"{harness_name}:{model}:{prompt_digest[:8]}"
        self._prices = prices
        self._harness: Harness | None = None
        self._lock = threading.Lock()

    def harness(self) -> Harness | None:
        """None for the rules."""
        with self._lock:
            if self._harness is None and self.harness_name != RULES:
                self._harness = make_harness(self.harness_name, self.model, self._prices)
            return self._harness


@dataclass(frozen=True)
class Heard(Generic[Finding]):
    finding: Finding | None
    failure: str  # why there is no finding
    records: list[Record]
    transcript: Transcript
    seconds: float


def hear(
    judge: Judge,
    session: Session[Finding],
    prompt: tuple[str, str, str],
    by_rules: Callable[[Tools], Draft],
    limits: Limits,
    budget: Budget,
) -> Heard[Finding]:
    """`prompt` is the title, the system prompt and the brief."""
    assignment, started = Assignment(*prompt, session.tools, session.call), time.monotonic()
    try:
        if harness := judge.harness():
            transcript = harness.run(assignment, limits, budget)
        else:
            transcript = apply_rules(by_rules, assignment, session.commands.records)
    finally:
        session.commands.close()
    unmended = session.last_faults and f"The judge did not mend these faults:\n{session.last_faults}"
    failure = "\n".join(filter(None, [transcript.reason, unmended]))
    return Heard(
        session.finding, failure, list(session.commands.records.values()), transcript, time.monotonic() - started
    )


@dataclass(frozen=True)
class Charge:
    """What judges of trials are told. It is the same for every case of a run, which lets providers cache it."""

    prompts: Prompts
    criteria: Sequence[Criterion] = ()

    @cached_property
    def system(self) -> str:
        return self.prompts.render("judge/system.md.j2", criteria=self.criteria)

    def judge(self, harness: str, model: str, prices: Mapping[str, Price]) -> Judge:
        if model == RULES:
            return Judge(RULES, RULES, sha256(f"{rules.VERSION} {[each.name for each in self.criteria]}"), prices)
        return Judge(harness, model, sha256(self.system + self.prompts.digest("judge", "shared")), prices)

    @cached_property
    def tools(self) -> list[Tool]:
        return verdict_tools(self.prompts)

    def hear(self, judge: Judge, facts: Facts, task: Task, limits: Limits, budget: Budget) -> Heard[Verdict]:
        commands = facts.open_commands()
        session = Session(
            facts.evidence,
            commands,
            self.tools,
            lambda given: decide(given, facts, commands.records, self.criteria),
        )
        prompt = (facts.case.trial.name, self.system, write_brief(facts, task, self.prompts))
        return hear(judge, session, prompt, lambda tools: rules.rule_on(facts, tools, self.criteria), limits, budget)
