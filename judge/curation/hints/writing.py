"""From a hypothesis to a hint that gives nothing away, and a placebo for it."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

from harness_runners.ask import ask
from harness_runners.budget import Budget
from judge.common.prompts import Prompts
from judge.common.text import clean, fit
from judge.curation.hints.leaks import find_leak, hidden_texts
from judge.errors import RehearError
from judge.hearing.judges import Judge
from judge.hearing.tools.schemas import fields, text
from judge.records.task import Task

MAX_HINT_CHARACTERS = 600
_TRIES = 3
_TOKENS = 20_000  # of the instruction, and of the hidden files together
_HINT = fields({"hint": text(MAX_HINT_CHARACTERS)})
_CHECK = fields({"reason": text(600), "gives_away": {"type": "boolean"}})


class NoAnswer(RehearError):
    """The model gave none. Nothing is stored, so the next run asks again."""


@dataclass(frozen=True)
class Writer:
    prompts: Prompts
    judge: Judge | None = None

    def write(self, task: Task, hypothesis: str, budget: Budget) -> tuple[str, str | None]:
        """The hint, and why it is refused if every try was."""
        refused: list[tuple[str, str]] = []
        while len(refused) < _TRIES:
            hint = self._ask("write", _HINT, task, budget, hypothesis=hypothesis, refused=refused)["hint"].strip()
            if (reason := self.refusal(task, hint, budget)) is None:
                return hint, None
            refused.append((hint, reason))
        return refused[-1]

    def refusal(self, task: Task, hint: str, budget: Budget) -> str | None:
        leak = find_leak(hint, task)
        if leak or self.judge is None:
            return leak
        files = hidden_texts(task)
        hidden = "\n\n".join(f"[{name}]\n{fit(clean(body), _TOKENS // len(files))}" for name, body in files.items())
        answer = self._ask("check", _CHECK, task, budget, hint=hint, hidden=fit(hidden, _TOKENS))
        return answer["reason"] if answer["gives_away"] else None

    def placebo(self, hint: str) -> str:
        """Whole words that say nothing, as many characters as the hint has."""
        words, placebo = cycle(self.prompts.render("hint/placebo.md.j2").split() or ["."]), ""
        while len(longer := f"{placebo} {next(words)}".lstrip()) < len(hint):
            placebo = longer
        return f"{placebo.rstrip(',.')}.".ljust(len(hint))

    def _ask(self, name: str, schema: dict[str, Any], task: Task, budget: Budget, **values: object) -> dict[str, Any]:
        harness = self.judge.harness() if self.judge else None
        if harness is None:
            raise RehearError("Writing a hint needs a model. Name one with -m, or give your own hint with --hint.")
        prompt = self.prompts.render(f"hint/{name}.md.j2", instruction=fit(clean(task.instruction), _TOKENS), **values)
        answer = ask(harness, self.prompts.render(f"hint/{name}_system.md.j2"), prompt, schema, budget)
        if answer is None:
            raise NoAnswer(f"{harness.model} gave no answer when asked to {name} the hint")
        return answer
