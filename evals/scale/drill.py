"""A run whose right verdicts are known, and the promises that it must keep whatever happens to it."""

import json
import signal
from collections import Counter
from pathlib import Path

from evals.scale.rig import Process, containers_of, make_case, number_in, right_verdict, start_judge
from judge.runs.folder import RunFolder, judge_trajectory_of, workings_of
from judge.runs.stored import CaseResult
from tests.support.fixtures import make_task
from tests.support.model_servers import ModelServer, call, delayed

LOOK = call("run", command="cat /app/total.txt")


class Drill:
    """The judge makes `turns`, each a turn or a function of the conversation, and then gives the right verdict.

    `meddle` sees each request first, and may answer in the judge's place.
    """

    def __init__(
        self, root: Path, cases: int, turns=(LOOK,), *, more_steps=(), meddle=lambda seen: None, tasks=1, turn_sec=0
    ):
        self.job, self.run, self.cases = root / "job", root / "run", cases
        folders = [make_task(root / f"sum{n}") for n in range(tasks)]
        for number in range(cases):
            make_case(self.job, folders[number * tasks // cases], number, more_steps)
        self._turns, self._meddle, self._turn_sec = [*turns, right_verdict], meddle, turn_sec
        self.server = ModelServer("openai", self._answer)
        self.processes: list[Process] = []
        self.answers = Counter()  # verdicts that the model gave, by case
        self.broken: list[str] = []
        self._finished: dict[int, bytes] = {}

    def __enter__(self):
        self.server.__enter__()
        return self

    def __exit__(self, *error):
        for process in self.processes:
            process.send(signal.SIGTERM)
            process.until(lambda: False)
        self.server.__exit__(*error)

    def _answer(self, seen):
        number = number_in(seen)
        if number in self._finished:
            self.broken.append(f"case {number} was paid for again after it was stored")
        if instead := self._meddle(seen):
            return instead
        turn = self._turns[min(seen.turn, len(self._turns) - 1)]
        self.answers[number] += turn is right_verdict
        return delayed(self._turn_sec, turn(seen) if callable(turn) else turn)

    def start(self, *flags, env=None) -> Process:
        self.processes.append(start_judge(self.job, self.run, self.server, "-n", 2, *flags, env=env))
        return self.processes[-1]

    def inspect(self) -> list[CaseResult]:
        """Hold the run folder, as it is now, to the truth and to what it held before."""
        folder = RunFolder(self.run) if (self.run / "run.json").exists() else None
        results = folder.stored("cases", CaseResult) if folder else []
        self.broken += folder.unreadable if folder else []
        now = {}
        for result in results:
            number = int(result.trial_name.removeprefix("trial_"))
            truth = ("TN" if number % 2 else "TP", f"About {number}.", "reproduced", False)
            found = (result.outcome, result.summary, result.replay, result.provisional)
            records = {record.id for record in workings_of(result).records}
            if found != truth or not {"rerun1", "oracle", "nop"} <= records or not judge_trajectory_of(result):
                self.broken.append(
                    f"case {number} is wrong: {found}, {records}, {result.reason or result.replay_reason}"
                )
            if number in now:
                self.broken.append(f"case {number} is stored twice")
            now[number] = (result.folder / "verdict.json").read_bytes()
        self.broken += [f"case {n} was lost or changed" for n, text in self._finished.items() if now.get(n) != text]
        self._finished = now
        return results

    def conclude(self, *, each_answered_once: bool = True) -> list[CaseResult]:
        results = self.inspect()
        if len(results) != self.cases:
            self.broken.append(f"{len(results)} of {self.cases} cases are stored")
        if each_answered_once and set(self.answers.values()) != {1}:
            self.broken.append(f"answers paid for, by case: {dict(self.answers)}")
        if left := [container for process in self.processes for container in containers_of(process.pid)]:
            self.broken.append(f"containers were left: {left}")
        assert not self.broken, "\n".join([*self.broken, self.processes[-1].output[-2000:]])
        return results


def tool_results(result: CaseResult) -> list[str]:
    steps = json.loads((result.folder / "trajectory.json").read_text())["steps"]
    return [each["content"] for step in steps for each in step.get("observation", {}).get("results", [])]
