"""Small Harbor tasks and trials, written on demand."""

import json
import uuid
from pathlib import Path

from judge.records.task import Task

SUM_TEST = """#!/bin/bash
if [ "$(cat /app/total.txt 2>/dev/null)" = 42 ]; then
  echo "PASSED checks::test_total"; echo 1 > /logs/verifier/reward.txt
else
  echo "FAILED checks::test_total - expected 42"; echo 0 > /logs/verifier/reward.txt
fi
"""
SUM_COMMAND = "awk '{s += $1} END {print s}' /app/numbers.txt > /app/total.txt"
SUM_TASK = {
    "task.toml": "[agent]\ntimeout_sec = 60\n",
    "instruction.md": "Add up the numbers in /app/numbers.txt and write the total to /app/total.txt.\n",
    "environment/Dockerfile": "FROM rehear-base:1\nWORKDIR /app\nCOPY numbers.txt /app/\n",
    "environment/numbers.txt": "12\n30\n",
    "tests/test.sh": SUM_TEST,
    "solution/solve.sh": f"#!/bin/bash\n{SUM_COMMAND}\n",
}


def write_files(root: Path, files):
    for name, content in files.items():
        if content is not None:
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def make_task(path: Path, files=None):
    """The sum task, with `files` laid over it. None removes a file."""
    return write_files(path, SUM_TASK | (files or {}))


def bash_step(command, output=""):
    call_id = uuid.uuid4().hex
    return {
        "source": "agent",
        "message": "",
        "tool_calls": [{"tool_call_id": call_id, "function_name": "Bash", "arguments": {"command": command}}],
        "observation": {"results": [{"source_call_id": call_id, "content": output}]},
    }


def make_trial(
    path: Path, task: Path, steps=(SUM_COMMAND,), reward=1, *, agent="claude-code", stdout=None, result=None, files=None
):
    """A trial of `task`. A step is a Bash command or an ATIF step, and follows the instruction, which is step 1.

    `reward` is a number, a dict or None. `result` is laid over result.json and `files` over the folder.
    """
    loaded = Task.load(task)
    rewards = reward if isinstance(reward, dict) or reward is None else {"reward": reward}
    if stdout is None:
        stdout = "PASSED checks::test_total\n" if reward == 1 else "FAILED checks::test_total - expected 42\n"
    record = {
        "id": str(uuid.uuid4()),
        "trial_name": path.name,
        "task_name": loaded.name,
        "task_id": {"path": str(task)},
        "config": {"task": {"path": str(task)}, "agent": {"name": agent, "model_name": "scripted/small"}},
        "agent_info": {"name": agent},
        "verifier_result": rewards and {"rewards": rewards},
    }
    trajectory = None
    if steps is not None:
        listed = [{"source": "user", "message": loaded.instruction}]
        listed += [bash_step(step) if isinstance(step, str) else step for step in steps]
        trajectory = {
            "schema_version": "ATIF-v1.7",
            "session_id": path.name,
            "agent": {"name": agent, "version": "1"},
            "steps": [{"step_id": number, **step} for number, step in enumerate(listed, 1)],
        }
    standard = {
        "result.json": record | (result or {}),
        "lock.json": {"task": {"name": loaded.name, "digest": loaded.digest}},
        "agent/trajectory.json": trajectory,
        "verifier/test-stdout.txt": stdout,
    }
    return write_files(path, standard | (files or {}))
