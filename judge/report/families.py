"""Why agents failed: families of the judges' hypotheses, and the counts of a user's fixed labels."""

import json
from collections.abc import Callable, Mapping, Sequence

from pydantic import BaseModel

from harness_runners.ask import ask
from harness_runners.base import Harness
from harness_runners.budget import Budget
from judge.common.prompts import Prompts
from judge.common.tables import column_name
from judge.common.text import one_line
from judge.hearing.verdict import CriterionAnswer
from judge.measure.agreement_results import PairAgreement
from judge.report.rows import Shape, TrialRow, count_shapes
from judge.stats.clusters import MOST_CLUSTERS, cluster_texts

LEAST_KAPPA = 0.5
OTHER = "Other"
_UNGROUPED = "other"
_SHOWN_TO_MODEL = 8


class Family(BaseModel):
    id: str
    name: str
    description: str = ""
    shapes: dict[Shape, int]
    tasks: int
    examples: list[str]  # ids of trials with different hypotheses, the most typical first


class CriterionCount(BaseModel):
    name: str
    failed: int
    answered: int
    kappa: float | None = None  # the lowest between any two raters
    folded: list[str] = []


def find_families(rows: Sequence[TrialRow]) -> list[Family]:
    """Also gives each row its `family`."""
    # The rules have a few stock sentences, which say nothing of why an agent failed.
    failures = [row for row in rows if row.hypothesis and row.outcome != "TP" and not row.by_rules]
    clusters = cluster_texts([str(row.hypothesis) for row in failures], [row.task for row in failures])
    groups = [(", ".join(it.terms).capitalize(), [failures[at] for at in it.members]) for it in clusters]
    groups.sort(key=lambda group: -len(group[1]))
    families = [_family(str(number), *group) for number, group in enumerate(groups[:MOST_CLUSTERS], 1)]
    if rest := [row for row in failures if row.family is None]:
        families.append(_family(_UNGROUPED, "Ungrouped", rest))
    return families


def _family(family_id: str, name: str, members: Sequence[TrialRow]) -> Family:
    examples: dict[str | None, str] = {}
    for row in members:
        row.family = family_id
        examples.setdefault(row.hypothesis, row.id)
    tasks = len({(row.source, row.task) for row in members})
    return Family(id=family_id, name=name, shapes=count_shapes(members), tasks=tasks, examples=[*examples.values()][:3])


def name_families(families: Sequence[Family], rows: Sequence[TrialRow], harness: Harness) -> bool:
    """One question names them all, so that the names tell the families apart. False if the model gave no answer."""
    grouped = [family for family in families if family.id != _UNGROUPED]
    if not grouped:
        return False
    samples = {}
    for family in grouped:
        distinct = list(dict.fromkeys(row.hypothesis or "" for row in rows if row.family == family.id))
        spread = distinct[:: max(len(distinct) // _SHOWN_TO_MODEL, 1)][:_SHOWN_TO_MODEL]
        samples[f"group_{family.id}"] = [one_line(text, 500) for text in spread]
    naming = _object({"name": {"type": "string", "minLength": 1, "maxLength": 60}, "description": {"type": "string"}})
    prompts = Prompts()
    answer = ask(
        harness,
        prompts.render("report/families_system.md.j2"),
        prompts.render("report/families.md.j2", groups=json.dumps(samples, indent=1, ensure_ascii=False)),
        _object(dict.fromkeys(samples, naming)),
        Budget(),
    )
    if answer is None:
        return False
    for family, given in zip(grouped, (answer[group] for group in samples), strict=True):
        family.name, family.description = given["name"], given["description"]
    return True


def _object(properties: Mapping[str, object]) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def count_criteria(
    rows: Sequence[TrialRow],
    answers_of: Callable[[TrialRow], Mapping[str, CriterionAnswer]],
    agreements: Sequence[PairAgreement],
) -> list[CriterionCount]:
    """Also gives each row its `failed_criteria`. Criteria that raters cannot agree on count as one, Other."""
    kappas = {name: _lowest_kappa(name, agreements) for name in {name for row in rows for name in answers_of(row)}}
    folded = sorted(name for name, kappa in kappas.items() if kappa is not None and kappa < LEAST_KAPPA)
    counts = {name: CriterionCount(name=name, failed=0, answered=0, kappa=kappas[name]) for name in sorted(kappas)}
    for name in folded:
        del counts[name]
    if folded:
        counts[OTHER] = CriterionCount(name=OTHER, failed=0, answered=0, folded=folded)
    for row in rows:
        shown = [(OTHER if name in folded else name, answer.outcome) for name, answer in answers_of(row).items()]
        row.failed_criteria = sorted({name for name, outcome in shown if outcome == "fail"})
        for name in {name for name, _ in shown}:
            counts[name].answered += 1
            counts[name].failed += name in row.failed_criteria
    return sorted(counts.values(), key=lambda count: (count.name == OTHER, -count.failed))


def _lowest_kappa(criterion: str, agreements: Sequence[PairAgreement]) -> float | None:
    scores = [pair.criteria.get(column_name(criterion)) for pair in agreements if pair.on == "outcome"]
    return min((score.kappa for score in scores if score and score.kappa is not None), default=None)
