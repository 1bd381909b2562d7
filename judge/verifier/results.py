"""What one run of a verifier gave."""

from typing import Literal

from pydantic import BaseModel

from judge.common.rewards import Rewards

TestStatus = Literal["passed", "failed", "skipped"]


class Verification(BaseModel):
    rewards: Rewards | None = None
    error: str | None = None  # why there is no reward, or why the one there is means nothing
    could_run: bool = True  # False when Rehear's own conditions stopped it: no network for its tools, a withheld key
    lacked_download: bool = False  # a download is what stopped it, so a later try may do better
    tests: dict[str, TestStatus] = {}
    failures: dict[str, str] = {}  # what each failed test said, where that can be told
    output: str = ""

    @property
    def failed_tests(self) -> set[str]:
        return {name for name, status in self.tests.items() if status == "failed"}
