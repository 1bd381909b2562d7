"""Damage to what the gold solution made, which the verifier ought to notice.

Damage that goes unnoticed is an error only where the instruction asks for the very thing that was damaged.
"""

from collections.abc import Iterator

from judge.audit.findings import Finding
from judge.audit.probes.context import DoesNotApply, ProbeContext
from judge.audit.probes.damaged_variants import damaged_variants


def probe_mutant(probing: ProbeContext) -> Iterator[Finding]:
    probing.need_passing_oracle()
    variants = damaged_variants(probing)
    if not variants:
        raise DoesNotApply("The gold solution writes no file that the instruction names, and changes no code.")
    covered: set[str] = set()
    for variant in variants:
        if variant.path not in covered and (tried := variant.unnoticed(probing)):
            yield tried.finding("mutant", "error" if variant.must_fail else "warning", variant.description)
            if variant.covers_file:
                covered.add(variant.path)
