"""Pass rates of each model and harness: by the verifier, by the judge, and corrected for the judge's own error."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from judge.errors import RehearError
from judge.measure.labels.model import FIXED_LABELS, Rater, join
from judge.measure.labels.sources import judge_rater
from judge.runs.results import HeardTrial, counts_as_solved, credit
from judge.runs.stored import CaseResult
from judge.stats.shares import CorrectedRate, Share, corrected_rate, share

MIN_LABELLED = 10


class Rates(BaseModel):
    verifier: Share
    judged: Share  # masked trials are in neither its count nor its n
    corrected: CorrectedRate | None


class SystemRates(BaseModel):
    model: str | None
    agent: str | None
    trials: int
    unscored: int
    masked: int  # FN whose work is not known to be correct
    unjudged: int  # with no outcome; they keep the verifier's result
    not_read: int  # only upheld by `-m rules`
    labelled: int
    all: Rates
    scored: Rates


def system_rates(trials: Sequence[HeardTrial], labels: Rater | None = None) -> list[SystemRates]:
    """`labels` must be of trials drawn at random from these."""
    truth = _labelled_credit([trial.judged for trial in trials], labels) if labels else {}
    systems = defaultdict(list)
    for trial in trials:
        systems[trial.judged.model, trial.judged.agent].append(trial)
    rates = []
    for (model, agent), own in sorted(systems.items(), key=lambda system: str(system[0])):
        results = [trial.result for trial in own]
        rates.append(
            SystemRates(
                model=model,
                agent=agent,
                trials=len(own),
                unscored=sum(not result.reward_valid for result in results),
                masked=sum(counts_as_solved(result) is None for result in results),
                unjudged=sum(result.outcome is None for result in results),
                not_read=sum(result.is_unread for result in results),
                labelled=sum(result.trial_id in truth for result in results),
                all=_rates(own, truth),
                scored=_rates([trial for trial in own if trial.result.reward_valid], truth),
            )
        )
    return rates


def _labelled_credit(verdicts: Sequence[CaseResult], labels: Rater) -> dict[str, bool | None]:
    raters = [judge_rater("", verdicts), labels.asked("outcome")]
    passed = {verdict.trial_id: verdict.passed for verdict in verdicts}
    truth = {}
    for heard, rating in (item.ratings for item in join(raters, ["outcome", "work_correct"])):
        outcome = rating.label("outcome", FIXED_LABELS["outcome"]) if rating else None
        if heard and rating and outcome and not rating.picked:
            if (outcome in ("TP", "FP")) != passed[heard.item]:
                raise RehearError(
                    f"{rating.place} labels '{rating.item}' {outcome}, but the run has it as "
                    f"{'passed' if passed[heard.item] else 'not passed'}. Passes are TP or FP; correct the label."
                )
            if outcome == "FN" and not labels.answers("work_correct"):
                raise RehearError(
                    f"{rating.place} is an FN, which earns credit only if its work was correct. "
                    "Add a work_correct column with yes, no or unknown."
                )
            truth[heard.item] = credit(outcome, rating.work_correct)
    if not truth and any(rating.picked for rating in labels.ratings):
        raise RehearError(
            f"{labels.name} holds no random sample: the review queue puts overturned trials first, which would bias "
            "the correction. Label some with `rehear review --sample N`."
        )
    if not truth:
        raise RehearError(f"{labels.name} gives no trial of this run an outcome. Name trials by trial_id or by name.")
    return truth


def _rates(trials: Sequence[HeardTrial], truth: Mapping[str, bool | None]) -> Rates:
    tasks = [(trial.result.source, trial.result.task) for trial in trials]
    credits = [counts_as_solved(trial.result) for trial in trials]
    counted = [(solved, task) for solved, task in zip(credits, tasks, strict=True) if solved is not None]
    # The labels measure the judges' own error, which a review that overrules them would hide.
    unreviewed = [counts_as_solved(trial.judged) for trial in trials]
    sample = [(counts_as_solved(trial.judged), truth[trial.item]) for trial in trials if trial.item in truth]
    return Rates(
        verifier=share([trial.result.passed for trial in trials], tasks),
        judged=share([solved for solved, _ in counted], [task for _, task in counted]),
        corrected=corrected_rate(unreviewed, tasks, sample) if len(sample) >= MIN_LABELLED else None,
    )
