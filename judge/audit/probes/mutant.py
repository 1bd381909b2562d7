"""Damage to what the gold solution made, which the verifier ought to notice.

Damage that goes unnoticed is an error only where the instruction asks for the very thing that was damaged.
"""

import re
from collections.abc import Iterator
from itertools import islice

from judge.audit.findings import Finding
from judge.audit.probes import mutations as damage
from judge.audit.probes.context import GoldFile, ProbeContext, Severity, VerifierExperiment, mentions
from judge.common.files import decode
from judge.common.shell_scripts import script_to_write

_MOST_FILES, _MOST_PARTS, _MOST_BRANCHES = 5, 8, 3
_OPTIONAL = re.compile(r"\b(?:may|optional(?:ly)?|if you|not (?:checked|graded|tested|scored))\b", re.IGNORECASE)
_PROSE = re.compile(r"\.(?:md|rst|html?|log|tex)$")


def probe_mutant(probing: ProbeContext) -> Iterator[Finding]:
    probing.need_passing_oracle()
    for product in [it for it in probing.products if probing.asks_for(it.path) and it.data.strip()][:_MOST_FILES]:
        undone = _spoil(probing, product, product.original)
        if undone.passed:
            yield from _unneeded(probing, product, undone)
        elif product.text and product.is_code:
            yield from _spoilt_code(probing, product, product.text)
        elif product.text and product.original is None and not _PROSE.search(product.path):
            yield from _spoilt_numbers(probing, product, product.text)


def _spoil(probing: ProbeContext, product: GoldFile, content: str | bytes | None) -> VerifierExperiment:
    data = content.encode() if isinstance(content, str) else content
    return probing.experiment("oracle", script_to_write({product.path: data}))


def _severity(probing: ProbeContext, name: str) -> Severity:
    sentences = [it for it in re.split(r"(?<=[.!?])\s|\n\s*\n", probing.task.instruction) if mentions(it, name)]
    return "warning" if any(map(_OPTIONAL.search, sentences)) or not sentences else "error"


def _unneeded(probing: ProbeContext, product: GoldFile, undone: VerifierExperiment) -> Iterator[Finding]:
    if product.original is not None:
        yield undone.finding(
            "mutant", "warning", f"The gold solution's change to {product.path} is not needed to pass."
        )
        return
    is_made_anew = any(it.is_code and it is not product for it in probing.products)
    if not (is_made_anew and mentions(probing.test_text, product.name)):
        message = f"The instruction names {product.path}, and the verifier passes without it."
        yield undone.finding("mutant", _severity(probing, product.name), message)


def _spoilt_numbers(probing: ProbeContext, product: GoldFile, text: str) -> Iterator[Finding]:
    def unnoticed(field: str | None) -> VerifierExperiment | None:
        """Both ways, since a threshold rightly lets one of them through."""
        tried = None
        for change in (lambda x: abs(x) * 2 + 7, lambda x: -abs(x) * 2 - 7):
            spoilt = damage.change_numbers(product.path, text, change, field)
            if spoilt is None or not (tried := _spoil(probing, product, spoilt)).passed:
                return None
        return tried

    fields = damage.fields_of(product.path, text)
    if tried := unnoticed(None):
        # In free text, the numbers may be beside the point.
        is_data = fields or not re.search(r"[a-zA-Z]{3} [a-zA-Z]{2}", text)
        severity = _severity(probing, product.name) if is_data else "warning"
        yield tried.finding("mutant", severity, f"Every number in {product.path} can be wrong, and it still passes.")
        return
    asked = [field for field in fields if mentions(probing.task.instruction, field)]
    numeric = [it for it in asked if damage.change_numbers(product.path, text, lambda x: x + 1, it)]
    for field in numeric[:_MOST_PARTS] if len(fields) > 1 else ():
        if tried := unnoticed(field):
            message = f"`{field}` in {product.path} can be far too high or far too low, and it still passes."
            yield tried.finding("mutant", _severity(probing, field), message)


def _spoilt_code(probing: ProbeContext, product: GoldFile, text: str) -> Iterator[Finding]:
    original = decode(product.original or b"")
    before = damage.functions_of(product.path, original)
    written = [name for name, code in damage.functions_of(product.path, text).items() if before.get(name) != code]
    asked = [name for name in written if re.search(rf"\b{name}\(|`{name}`", probing.task.instruction)]
    for name in asked[:_MOST_PARTS] if len(written) > 1 else ():
        if (tried := _spoil(probing, product, damage.without_function(product.path, text, name))).passed:
            message = f"The instruction asks for {name}() in {product.path}, and the verifier never runs it."
            yield tried.finding("mutant", _severity(probing, name), message)
    for condition, mutant in islice(damage.without_branches(product.path, text, original), _MOST_BRANCHES):
        if (tried := _spoil(probing, product, mutant)).passed:
            message = f"The gold {product.name} still passes when its branch `if {condition[:120]}` is never taken."
            yield tried.finding("mutant", "warning", message)
