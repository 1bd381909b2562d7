"""One reviewer's view of a run. What is hidden from them never leaves this process."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from judge.common.prompts import Prompts
from judge.common.settings import Settings
from judge.errors import RehearError
from judge.report.build import detail_of
from judge.report.detail import Detail, judge_steps
from judge.report.index import Index, build_index
from judge.report.review_form import Form, Question, ReviewReply, label_fields, questions_for
from judge.report.review_queue import Reviewer, planned_order, review_state
from judge.roles.audit import Auditor
from judge.roles.judge import TrialJudge
from judge.runs.find_inputs import InputFinder
from judge.runs.results import HeardItem, HeardTrial, Results
from judge.runs.reviews import Label, LabelLog


class NoSuchItem(RehearError):
    """The page is from another run."""


class ReviewSession:
    def __init__(
        self,
        run: Path,
        reviewer: Reviewer,
        settings: Settings | None = None,
        *,
        judge: str | None = None,
        tasks: Sequence[Path] = (),
        trials: Sequence[Path] = (),
    ) -> None:
        if not reviewer.name.strip():
            raise RehearError("--reviewer is empty. Give the name that your labels should carry.")
        self.reviewer, self._settings = reviewer, settings or Settings()
        self.results = Results.load([run], judge, self._settings).or_fail()
        self.log = LabelLog(run)
        self._sources = InputFinder(tasks, trials)
        self._plan = planned_order(self.results.items, reviewer)
        # Taken over the whole run: whether one verdict answers a criterion says something about that verdict.
        self._trial_criteria = _names(hearing.criteria for trial in self.results.trials for hearing in trial.hearings)
        self._task_criteria = _names(hearing.criteria for task in self.results.tasks for hearing in task.hearings)
        if reviewer.sample is not None:
            self._count_earlier_labels_as_sampled()

    def _count_earlier_labels_as_sampled(self) -> None:
        by_item = self.results.reviews
        for item, _ in self._plan:
            if (label := self.reviewer.own_label(by_item.get(item.item))) and not label.sampled:
                self.log.append(label.model_copy(update={"sampled": True}))

    def index(self) -> Index:
        results = self.results.with_reviews()
        hidden = {item.item for item in (*results.items, *results.not_judged) if self._is_hidden(item)}
        index = build_index(results, self._settings, hidden=hidden)
        index.review = review_state(self._plan, results.reviews, self.reviewer)
        return index

    def detail(self, key: str) -> Detail:
        item = self._item(key)
        detail = detail_of(item, self._sources, hidden=self._is_hidden(item), for_review=True)
        labelled = self.reviewer.has_labelled(item.review)
        detail.form = Form(questions=self._questions(item), guides=_guides(item), labelled=labelled)
        return detail

    def label(self, key: str, reply: ReviewReply) -> None:
        item = self._item(key)
        result, trial = item.result, item.result if isinstance(item, HeardTrial) else None
        earlier = self.reviewer.own_label(item.review)
        drawn = self.reviewer.sample is not None and any(planned.key == key for planned, _ in self._plan)
        self.log.append(
            Label(
                kind="trial" if trial else "task",
                trial_id=trial.trial_id if trial else None,
                trial_name=trial.trial_name if trial else None,
                task=result.task,
                source=result.source,
                task_digest=result.task_digest,
                reviewer=self.reviewer.name,
                senior=self.reviewer.senior,
                blind=self._is_hidden(item),
                sampled=drawn or bool(earlier and earlier.sampled),
                note=reply.note.strip(),
                **label_fields(trial.passed if trial else None, self._questions(item), reply.answers),
            )
        )

    def _item(self, key: str) -> HeardItem:
        """With its reviews as they are now."""
        results = self.results.with_reviews()
        for item in (*results.items, *results.not_judged):
            if item.key == key:
                return item
        raise NoSuchItem("This run holds no such item. Reload the page.")

    def _is_hidden(self, item: HeardItem) -> bool:
        return self.reviewer.blind and not self.reviewer.has_labelled(item.review)

    def _questions(self, item: HeardItem) -> list[Question]:
        if isinstance(item, HeardTrial):
            return questions_for(item.result.passed, self._trial_criteria)
        return questions_for(None, self._task_criteria)


def _names(answers: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for each in answers for name in each))


def _guides(item: HeardItem) -> dict[str, str]:
    """What the first judge was told before it had done anything; the bundled rubric if no prompt was stored."""
    opening = judge_steps(item.hearings[0], [])[:2]
    if [step.source for step in opening] == ["system", "user"] and opening[0].text:
        return {"The rubric that the model was given": opening[0].text, "Its brief": opening[1].text}
    if isinstance(item, HeardTrial):
        return {"The rubric": TrialJudge(Prompts()).system}
    return {"The rubric": Auditor(Prompts()).system_for(item.judged.task)}
