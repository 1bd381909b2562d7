"""What auditors are told, and one audit by one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from harness_runners.base import Limits, Tool
from harness_runners.budget import Budget, Price
from judge.audit import rules
from judge.audit.anchors import Anchor, anchors_for
from judge.audit.audit_checks import audit_tools, decide
from judge.audit.brief import write_brief
from judge.audit.findings import Audit
from judge.audit.task_trials import TaskFacts
from judge.common.prompts import Prompts
from judge.common.storage import sha256
from judge.hearing.judges import RULES, Heard, Judge, hear
from judge.hearing.rubric import Criterion
from judge.hearing.session import Session


def audit_criteria(prompts: Prompts, own: Sequence[Criterion] = (), *, replace: bool = False) -> list[Criterion]:
    """The two bundled criteria and the user's. One of the same name takes the bundled one's place."""
    bundled = [] if replace else [Criterion(**entry) for entry in prompts.table("audit/rubric.toml")["criteria"]]
    return list({criterion.name: criterion for criterion in [*bundled, *own]}.values())


@dataclass(frozen=True)
class AuditCharge:
    prompts: Prompts
    criteria: Sequence[Criterion]
    anchors: list[Anchor]

    def system(self, task: str = "") -> str:
        return self.prompts.render(
            "audit/system.md.j2", criteria=self.criteria, anchors=anchors_for(task, self.anchors)
        )

    @cached_property
    def tools(self) -> list[Tool]:
        return audit_tools(self.prompts)

    def judge(self, harness: str, model: str, prices: Mapping[str, Price]) -> Judge:
        if model == RULES:
            return Judge(RULES, RULES, sha256(f"{rules.VERSION} {[each.name for each in self.criteria]}"), prices)
        return Judge(harness, model, sha256(self.system() + self.prompts.digest("audit", "shared")), prices)

    def hear(self, judge: Judge, facts: TaskFacts, limits: Limits, budget: Budget) -> Heard[Audit]:
        commands, evidence = facts.open_commands(), facts.evidence
        session = Session(
            evidence, commands, self.tools, lambda given: decide(given, evidence, commands.records, self.criteria)
        )
        prompt = (facts.task.name, self.system(facts.task.name), write_brief(facts, self.prompts))
        return hear(judge, session, prompt, lambda tools: rules.rule_on(facts, tools, self.criteria), limits, budget)
