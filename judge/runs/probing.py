"""Probing many tasks. Nothing is stored."""

from collections.abc import Collection, Iterator, Sequence

from judge.audit.dossier import Dossier
from judge.audit.findings import Finding, ProbeReport
from judge.audit.probing import probe_task
from judge.errors import RehearError
from judge.hearing.redaction import redact_all
from judge.runs.workshop import Workshop
from sandbox.base import BuildFailed, SandboxError


def probe_tasks(
    dossiers: Sequence[Dossier],
    workshop: Workshop,
    concurrency: int,
    only: Collection[str] = (),
    repeats: int | None = None,
) -> Iterator[ProbeReport]:
    def probe(dossier: Dossier) -> ProbeReport:
        report = ProbeReport(task=dossier.name, task_path=str(dossier.path), error=dossier.problem)
        if dossier.task is None:
            return report
        try:
            with workshop.bench(dossier.task) as bench:
                bench.prepare()
                with workshop.container_slot:
                    report = probe_task(bench, workshop.settings.pass_rule(dossier.source), only, repeats)
        except BuildFailed as error:
            message = "The task's image does not build."
            report.findings = [Finding(probe="oracle", severity="error", message=message, evidence=str(error))]
        except (SandboxError, RehearError) as error:
            report.error = str(error)
        return ProbeReport.model_validate(redact_all(report.model_dump()))

    return workshop.each(dossiers, probe, concurrency)
