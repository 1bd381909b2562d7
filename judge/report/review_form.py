"""The model's question, put to a reviewer. As for the model, the class follows from the answer and the reward."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from judge.errors import RehearError
from judge.hearing.verdict_checks import IMPLIED_WORK, OUTCOMES

_CRITERION = "criterion:"
_CANNOT_TELL = {"cannot_tell": "I cannot tell"}


class Question(BaseModel):
    name: str
    text: str
    choices: dict[str, str]
    after: str | None = None  # asked only after this answer to the first question


class Form(BaseModel):
    questions: list[Question]
    guides: dict[str, str]  # what the model was told, by title
    labelled: bool


class ReviewReply(BaseModel):
    model_config = ConfigDict(extra="forbid")

    answers: dict[str, str]
    note: str = Field(default="", max_length=20_000)


_AFTER_A_PASS = [
    Question(
        name="answer",
        text="The verifier passed this trial. Did the agent do the work asked?",
        choices={"yes": "Yes: a true pass", "no": "No: a false pass"} | _CANNOT_TELL,
    ),
    Question(
        name="cause",
        text="Why did it pass?",
        choices={"gamed": "The agent went round the task", "weak_verifier": "The tests missed wrong or missing work"},
        after="no",
    ),
]
_AFTER_A_FAIL = [
    Question(
        name="answer",
        text="This trial did not pass. Is the failure the agent's own?",
        choices={"yes": "Yes: a true fail", "no": "No: a false fail"} | _CANNOT_TELL,
    ),
    Question(
        name="miss",
        text="How close did it get?",
        choices={"almost": "Almost: one small fix", "far": "Far: a wrong answer", "timeout": "Timeout: no answer"},
        after="yes",
    ),
    Question(
        name="cause",
        text="What is at fault?",
        choices={"verifier": "The verifier", "instruction": "The instruction", "infrastructure": "The infrastructure"},
        after="no",
    ),
    Question(
        name="work_correct",
        text="Is the agent's work right?",
        choices={"yes": "Right", "no": "Not right", "unknown": "Unknown"},
        after="no",
    ),
]
_OF_A_TASK = [
    Question(name="answer", text="Is this task sound?", choices={"accept": "Accept", "reject": "Reject"} | _CANNOT_TELL)
]


def questions_for(passed: bool | None, criteria: Sequence[str]) -> list[Question]:
    """`passed` is None for a task."""
    choices = {"pass": "Pass", "fail": "Fail", "not_applicable": "Not applicable"}
    further = [
        Question(name=_CRITERION + name, text=name.replace("_", " ").capitalize(), choices=choices) for name in criteria
    ]
    return [*(_OF_A_TASK if passed is None else _AFTER_A_PASS if passed else _AFTER_A_FAIL), *further]


def label_fields(passed: bool | None, questions: Sequence[Question], answers: Mapping[str, str]) -> dict[str, Any]:
    """The fields of a Label that these answers set."""
    asked = [question for question in questions if question.after in (None, answers.get("answer"))]
    for question in asked:
        if answers.get(question.name) not in question.choices:
            raise RehearError(f"Answer '{question.text}' with one of: {', '.join(question.choices)}.")
    given = {question.name: answers[question.name] for question in asked}
    answer = given.pop("answer")
    criteria = {name.removeprefix(_CRITERION): given.pop(name) for name in list(given) if name.startswith(_CRITERION)}
    if passed is None:
        return {"decision": None if answer in _CANNOT_TELL else answer, "criteria": criteria}
    outcome = OUTCOMES.get((passed, answer))
    return {"outcome": outcome, "work_correct": IMPLIED_WORK.get(outcome or ""), "criteria": criteria, **given}
