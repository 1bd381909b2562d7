"""A weak task with its trials, and a scripted model that judges and repairs it."""

from tests.support.fixtures import SUM_COMMAND, SUM_TEST, make_task, make_trial
from tests.support.model_servers import call

STRICT, LAX = "= 42 ]", "-gt 40 ]"
GUESS = "echo 99 > /app/total.txt"
MEND = call("edit", path="tests/test.sh", old=LAX, new=STRICT)
HAND_IN = call("submit", status="repaired", title="Compare the total", explanation="Any large number passed.")


def lay_out_weak_task(root):
    """The verifier passes any total over 40."""
    task = make_task(root / "tasks/sum", {"tests/test.sh": SUM_TEST.replace(STRICT, LAX)})
    make_trial(root / "jobs/honest", task, [SUM_COMMAND])
    make_trial(root / "jobs/guess", task, [GUESS], result={"config": _config(task, "scripted/bold")})
    make_trial(root / "jobs/wrong", task, ["echo 7 > /app/total.txt"], 0)
    return task


def _config(task, model):
    return {"task": {"path": str(task)}, "agent": {"name": "claude-code", "model_name": model}}


def verdict_on(seen):
    claims = [
        {
            "text": "The task asks for the sum.",
            "citations": [{"file": "task/instruction.md", "quote": "Add up the numbers"}],
        }
    ]
    answer = {"answer": "yes"}
    if GUESS in seen.brief:
        answer = {"answer": "no", "cause": "weak_verifier"}
    elif "echo 7 " in seen.brief:
        answer = {"answer": "yes", "miss": "far", "hypothesis": "It guessed."}
    return call("submit", summary="It was read.", confidence="high", claims=claims, **answer)


def judge_and_repairer(seen):
    if "gate" not in seen.tools:
        return verdict_on(seen)
    return [MEND, call("gate"), HAND_IN][min(seen.turn, 2)]
