"""A task's container, in which moves are carried out as the agent's user."""

import io
import json
import subprocess
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from record_calibration.script import SET, Move
from record_calibration.styles import Result

TASKS = SET / "hard/tasks"
_CHECKS = Path(__file__).parent / "checks"
_DRIVER = Path(__file__).parents[1] / "driver.py"
_PROGRAMS = ("test_outputs.py", "full_check.py")
_BETWEEN = "END-OF-THE-VERIFIER"


def _docker(*arguments: str | Path, stdin: bytes = b"") -> str:
    done = subprocess.run(["docker", *arguments], input=stdin, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"docker {arguments[0]} failed: {(done.stdout + done.stderr)[-2000:].decode()}")
    return done.stdout.decode()


@cache
def _image(task: str) -> str:
    return _docker("build", "--quiet", TASKS / task / "environment").strip()


@dataclass(frozen=True)
class Container:
    task: str
    id: str

    @classmethod
    def start(cls, task: str) -> "Container":
        return cls(task, _docker("run", "--detach", "--network=none", _image(task), "sleep", "3600").strip())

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

    def failures(self) -> tuple[list[str], list[str]]:
        """By the verifier, and by the full check, which holds the work to the whole instruction and nothing else."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(TASKS / self.task / "tests", "tests")
            tar.add(_CHECKS / f"{self.task}.py", "tests/full_check.py")
        runs = (f"rm -rf /tmp/original; python3 -BEs /tests/{name} 2>&1; true" for name in _PROGRAMS)
        command = "tar -xC / || exit; " + f"; echo {_BETWEEN}; ".join(runs)
        printed = _docker("exec", "-i", self.id, "bash", "-c", command, stdin=archive.getvalue())
        by_verifier, by_full_check = (self._failed(part.splitlines()) for part in printed.split(_BETWEEN))
        return by_verifier, by_full_check

    def _failed(self, lines: list[str]) -> list[str]:
        if not any(line.startswith(("PASSED", "FAILED")) for line in lines):
            raise RuntimeError(f"A check of {self.task} ran no test: {lines}")
        return [line for line in lines if line.startswith("FAILED")]
