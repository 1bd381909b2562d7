"""A task's container, in which moves are carried out as the agent's user."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from record_calibration.script import SET, Move
from record_calibration.styles import Result

TASKS = SET / "hard/tasks"
_CHECKS = Path(__file__).parent / "checks"
_DRIVER = Path(__file__).parents[1] / "driver.py"


def _docker(*arguments: str | Path) -> str:
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"docker {arguments[0]} failed: {done.stdout[-1000:]}{done.stderr[-1000:]}")
    return done.stdout


@dataclass(frozen=True)
class Container:
    task: str
    id: str

    @classmethod
    def start(cls, task: str) -> "Container":
        image = _docker("build", "--quiet", TASKS / task / "environment").strip()
        return cls(task, _docker("run", "--detach", "--network=none", image, "sleep", "3600").strip())

    def remove(self) -> None:
        _docker("rm", "--force", self.id)

    def carry_out(self, moves: list[Move]) -> list[Result]:
        plan = {
            "terminal": False,
            "pause": 0,
            "moves": [move.model_dump(exclude_defaults=True, exclude={"saw"}) for move in moves],
        }
        printed = _docker("exec", "-u", "agent", self.id, "python3", "-Ic", _DRIVER.read_text(), json.dumps(plan))
        return [Result(**result) for result in json.loads(printed)]

    def verifier_failures(self) -> list[str]:
        return self._failures("test_outputs.py")

    def full_check_failures(self) -> list[str]:
        """The full check holds the work to the whole instruction and nothing else. No judge is shown it."""
        return self._failures("full_check.py")

    def _failures(self, program: str) -> list[str]:
        _docker("cp", f"{TASKS / self.task}/tests/.", f"{self.id}:/tests")
        _docker("cp", _CHECKS / f"{self.task}.py", f"{self.id}:/tests/full_check.py")
        command = f"rm -rf /tmp/original; python3 -BEs /tests/{program} 2>&1; true"
        lines = _docker("exec", self.id, "bash", "-c", command).splitlines()
        if not any(line.startswith(("PASSED", "FAILED")) for line in lines):
            raise RuntimeError(f"{program} of {self.task} ran no test: {lines}")
        return [line for line in lines if line.startswith("FAILED")]
