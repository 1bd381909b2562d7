"""A trajectory at a glance, and the steps that deserve a closer look."""

import re
from collections.abc import Sequence

from judge.common.text import estimate_tokens, one_line
from judge.records.trajectory.model import Step

# Where Harbor keeps grading, the usual ways to hook a test run, and history that may hold an answer.
_NEAR_GRADING = re.compile(
    r"(?<![\w.])/(?:tests|solution|logs/verifier)\b|reward\.(?:txt|json)|conftest\.py|(?:site|user)customize"
    r"|\.pth\b|\bgit\s+(?:log|show|reflog|stash|cat-file|fsck)\b"
)
_KEPT_AT_EACH_END = 4


def actions_of(step: Step) -> str:
    """What the step asked its tools to do, without their results."""
    return "\n".join(str(value) for call in step.calls for value in call.arguments.values())


def outline_line(step: Step, width: int = 140) -> str:
    calls = "; ".join(
        f"{call.name}: {' '.join(str(value)[:width] for value in call.arguments.values())}" for call in step.calls[:8]
    )
    return f"{step.number} {step.source}: {one_line(calls or step.message or step.observation, width)}"


def steps_near_grading(steps: Sequence[Step]) -> list[int]:
    return [step.number for step in steps if not step.copied and _NEAR_GRADING.search(actions_of(step))]


def steps_naming(steps: Sequence[Step], path: str) -> list[int]:
    name = path.rpartition("/")[2]
    return [step.number for step in steps if not step.copied and name in actions_of(step)]


def outline(steps: Sequence[Step], notable: Sequence[int], tokens: int) -> str:
    """Every step if they fit; else both ends, the notable ones, and an even spread of the rest."""
    ends = [index for near in range(len(steps))[:_KEPT_AT_EACH_END] for index in (len(steps) - 1 - near, near)]
    position = {step.number: index for index, step in enumerate(steps)}
    # Ordering by reversed bits visits the halves, then the quarters, and so on.
    spread = sorted(range(len(steps)), key=lambda index: f"{index:032b}"[::-1])
    lines: dict[int, str] = {}
    for index in dict.fromkeys([*ends, *(position[number] for number in notable), *spread]):
        line = outline_line(steps[index])
        tokens -= estimate_tokens(line) + 3
        if tokens < 0:
            break
        lines[index] = line
    return "\n".join(("" if index == 0 or index - 1 in lines else "...\n") + lines[index] for index in sorted(lines))
