"""A summary for a pull request."""

from judge.common.markdown import code, table
from judge.report.index import Index
from judge.report.overview import Overview


def _headline(overview: Overview) -> list[str]:
    shapes = overview.shapes
    notes = {
        "Judged by `-m rules`, with no model; it overturns only on hard evidence": overview.by_rules,
        "Not read: the rules upheld the verifier, and nobody looked at the work": overview.not_read,
        "Heard from records alone": overview.records_only,
        "Overturned without a proof": overview.unproven,
        "Unscored": overview.unscored,
    }
    return [
        f"The verifier held in **{overview.held:,} of {overview.judged:,}** judged trials. False passes: "
        f"{shapes.get('FP', 0):,}. False fails: {shapes.get('FN', 0):,}. Unjudged: {shapes.get('unjudged', 0):,}.",
        "\n".join(f"- {note}: {trials:,}" for note, trials in notes.items() if trials),
    ]


def as_markdown(index: Index) -> bytes:
    overturned = [
        [row.outcome, code(row.name), row.cause or "", "yes" if row.proven else "no", code(row.summary, 200)]
        for row in sorted(index.trials, key=lambda row: not row.proven)
        if row.outcome in ("FP", "FN")
    ]
    repairs = [
        [code(task.task), task.shapes.get("FP", 0), task.shapes.get("FN", 0), sum(task.shapes.values())]
        for task in (index.overview.repairs if index.overview else [])
        if task.overturned
    ]
    unaccepted = [
        [code(audit.task), audit.decision, code(audit.summary, 200)]
        for audit in index.audits
        if audit.decision != "accept"
    ]
    accepted = f"Audits accepted **{len(index.audits) - len(unaccepted):,} of {len(index.audits):,}** tasks."
    blocks = [
        "## Rehear",
        *(_headline(index.overview) if index.overview and index.trials else []),
        accepted if index.audits else "",
        *table("Tasks most in need of repair", ["Task", "FP", "FN", "Trials"], repairs),
        *table("Where the verifier was wrong", ["Outcome", "Trial", "Cause", "Proven", "Verdict"], overturned),
        *table("Tasks not accepted", ["Task", "Decision", "Finding"], unaccepted),
        f"Judged by {', '.join(map(code, index.judges))}.",
    ]
    return ("\n\n".join(filter(None, blocks)) + "\n").encode()
