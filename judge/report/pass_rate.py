"""The pass rate as published and as corrected, with all that the correction leaves open."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, computed_field

from judge.records.folders import is_trial
from judge.records.trial import CONTROL_AGENTS
from judge.report.task_results import RunContents, TaskResults
from judge.runs.results import counts_as_solved


class PassRate(BaseModel):
    trials: int
    passed: int
    solved: int  # an unread trial keeps the verifier's result
    masked: int  # false fails whose work is not known to be right; the corrected rate leaves them out
    false_passes: int
    credited: int  # false fails whose work was right
    unproven: int  # of all false passes and false fails
    upheld_by_rules: int
    no_verdict: int
    from_records: int  # read, with no rebuilt submission
    never_ran: int
    unscored: int
    controls: int  # trials of the gold solution or of doing nothing, which are in no other count
    left_out: int  # see `trials_left_out`

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unread(self) -> int:
        return self.upheld_by_rules + self.no_verdict

    @computed_field  # type: ignore[prop-decorator]
    @property
    def published(self) -> str:
        return percent(self.passed, self.trials)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def corrected(self) -> str | None:
        """None while nothing has been read: it would repeat the published rate, and seem to confirm it."""
        is_known = self.unread + self.never_ran < self.trials and self.masked < self.trials
        return percent(self.solved, self.trials - self.masked) if is_known else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str:
        corrected = f"{self.corrected} as corrected" if self.corrected else "no corrected rate yet"
        unread = f", with {self.unread:,} of {self.trials:,} trials unread" if self.unread and self.corrected else ""
        return f"Pass rate: {self.published} as published, {corrected}{unread}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def how_corrected(self) -> str:
        return _listed(
            (self.false_passes, f"false pass{'es' * (self.false_passes > 1)} taken away"),
            (self.credited, f"false fail{'s' * (self.credited > 1)} credited"),
            (self.masked, f"false fail{'s' * (self.masked > 1)} left out, as the work is not known to be right"),
            (self.unproven, "overturned without a proof"),
            (self.from_records, "read from the records alone"),
        )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def why_unread(self) -> str:
        why = _listed((self.upheld_by_rules, "only upheld by the rules"), (self.no_verdict, "with no verdict"))
        return f"{why} The verifier's result stands in." if why and self.corrected else why

    @computed_field  # type: ignore[prop-decorator]
    @property
    def how_counted(self) -> str:
        return _listed(
            (self.unscored, "with no valid score, counted as failed"),
            (self.never_ran, "in which the agent never ran"),
            (self.controls, "more by oracle or nop, not counted"),
            (self.left_out, "more not yet in this run"),
        )

    @property
    def lines(self) -> list[str]:
        corrected = f"{self.solved:,} of {self.trials - self.masked:,} solved" if self.corrected else "unknown"
        lines = [
            f"Published: {self.passed:,} of {self.trials:,} passed. {self.how_counted}",
            f"Corrected: {corrected}. {self.how_corrected}",
            f"Unread: {self.unread:,} of {self.trials:,}. {self.why_unread}",
        ]
        return [line.strip() for line in lines]


def percent(part: int, whole: int) -> str:
    """Rounding must not turn "nearly all" into "all", or "a few" into "none"."""
    if not whole:
        return "-"
    text = f"{part / whole:.0%}"
    return {"100%": ">99%", "0%": "<1%"}.get(text, text) if 0 < part < whole else text


def _listed(*counts: tuple[int, str]) -> str:
    return " ".join(f"{n:,} {what}." for n, what in counts if n)


def pass_rate(tasks: Sequence[TaskResults], left_out: int = 0) -> PassRate:
    heard = [trial.result for task in tasks for trial in task.trials]
    named = [row for task in tasks for row in task.unheard]
    verdicts = [verdict for verdict in heard if verdict.agent not in CONTROL_AGENTS]
    unheard = [row for row in named if row.agent not in CONTROL_AGENTS]
    solved = [*map(counts_as_solved, verdicts), *(row.passed for row in unheard)]
    never_ran = sum(verdict.status == "not_run" for verdict in verdicts)
    return PassRate(
        trials=len(solved),
        passed=sum(verdict.passed for verdict in verdicts) + sum(row.passed for row in unheard),
        solved=solved.count(True),
        masked=solved.count(None),
        false_passes=sum(verdict.outcome == "FP" for verdict in verdicts),
        credited=sum(verdict.outcome == "FN" and verdict.work_correct == "yes" for verdict in verdicts),
        unproven=sum(verdict.outcome in ("FP", "FN") and not verdict.proven for verdict in verdicts),
        upheld_by_rules=sum(verdict.is_unread for verdict in verdicts),
        no_verdict=sum(verdict.outcome is None for verdict in verdicts) - never_ran + len(unheard),
        from_records=sum(bool(it.outcome) and not it.is_unread and not it.rebuilt_from for it in verdicts),
        never_ran=never_ran,
        unscored=sum(not it.reward_valid for it in verdicts) + sum(not row.reward_valid for row in unheard),
        controls=len(heard) + len(named) - len(solved),
        left_out=left_out,
    )


def trial_folders(tasks: Sequence[TaskResults]) -> set[Path]:
    heard = {Path(trial.judged.trial) for task in tasks for trial in task.trials}
    return heard | {Path(row.trial) for task in tasks for row in task.unheard}


def trials_left_out(contents: RunContents) -> set[Path]:
    """Those that are still to be heard, and any other in the same jobs."""
    trials = trial_folders(contents.tasks)
    others = contents.waiting - trials
    for job in {trial.parent for trial in trials}:
        with suppress(OSError):
            others.update(folder for folder in job.iterdir() if folder not in trials and is_trial(folder))
    return others
