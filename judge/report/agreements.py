"""Agreement between every pair of label files, reviewers and judges that a report has."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from judge.common.settings import Settings
from judge.errors import RehearError
from judge.measure.agreement import compare, reference_first
from judge.measure.agreement_results import PairAgreement
from judge.measure.labels.model import Rater
from judge.measure.labels.sources import judge_rater, load_raters, settled_rater
from judge.runs.results import HeardItem
from judge.runs.reviews import Label
from judge.runs.stored import Stored

_MOST_PAIRS = 20


def read_label_files(paths: Sequence[Path], settings: Settings) -> list[Rater]:
    """Each under its file's name: a report is shared, and need not say where its files were kept."""
    return [replace(rater, name=path.name) for path in paths for rater in load_raters([path], settings=settings)]


def judge_names(results: Iterable[Stored]) -> dict[str, str]:
    """For each judge's id, its model's name if that is enough to tell it from the others of its kind."""
    judges = {(type(result), result.judge_id, result.judge_model) for result in results}
    uses = Counter((kind, model) for kind, _, model in judges)
    return {judge_id: model if uses[kind, model] == 1 else judge_id for kind, judge_id, model in judges}


def agreements_of(items: Sequence[HeardItem], settled: Sequence[Label], files: Sequence[Rater]) -> list[PairAgreement]:
    """The rules are no rater: they mostly repeat the verifier, so a kappa against them says nothing of a judge."""
    hearings: list[Stored] = [hearing for item in items for hearing in item.hearings if hearing.judge_model != "rules"]
    names, by_judge = judge_names(hearings), defaultdict(list)
    for hearing in hearings:
        by_judge[names[hearing.judge_id]].append(hearing)
    reviewers = [settled_rater("Reviewers", settled)] if settled else []
    if len(by_judge) + len(reviewers) + len(files) < 2:
        return []
    raters = reference_first([*files, *reviewers, *(judge_rater(name, own) for name, own in sorted(by_judge.items()))])
    joint = {names[hearing.judge_id] for hearing in hearings if hearing.is_joint}
    questions = [
        (first, second, question)
        for first, second in itertools.combinations(raters, 2)
        if not (first.is_judge and joint & {first.name, second.name})  # a panel would be compared with itself
        for question in ("outcome", "decision")
        if second.answers(question) and first.asked(question).answers(question)
    ]
    pairs = [compare(*question) for question in questions[:_MOST_PAIRS]]
    for rater in raters[: len(files)]:
        if not any(pair.n and rater.name in pair.raters for pair in pairs):
            raise RehearError(f"{rater.name} labels no trial or task that was judged here. Check its first column.")
    return [pair for pair in pairs if pair.n]
