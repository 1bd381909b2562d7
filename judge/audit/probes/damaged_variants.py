"""Damaged variants of what the gold solution made. Each is a script to run in the oracle's state."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from judge.audit.probes.code_mutations import SourceCode
from judge.audit.probes.context import GoldFile, ProbeContext, VerifierExperiment, is_code, mentions
from judge.audit.probes.hedged_answers import hedges
from judge.audit.probes.mutations import change_numbers, far_above, far_below, fields_of
from judge.common.files import decode
from judge.common.shell_scripts import script_to_write

_MOST_FILES, _MOST_UNNAMED_FILES, _MOST_PARTS, _MOST_BRANCHES = 5, 2, 8, 3
_OPTIONAL = re.compile(r"\b(?:(?-i:may)|optional(?:ly)?|if you|not (?:checked|graded|tested|scored))\b", re.IGNORECASE)
_PROSE = re.compile(r"\.(?:md|rst|html?|log|tex)$")
_NOT_CODE = "\n) this is not code (\n"


@dataclass(frozen=True)
class DamagedVariant:
    path: str
    script: str
    description: str  # what it shows if the verifier passes it
    must_fail: bool  # the instruction asks for the very thing that was damaged; otherwise it may be as good as before
    opposite: str = ""  # the same damage the other way, since a threshold rightly lets one of the two through
    control: str = ""  # coarser damage; if that passes too, the verifier does not read this part at all
    covers_file: bool = False  # if it passes, the file's later variants show nothing more

    def unnoticed(self, probing: ProbeContext) -> VerifierExperiment | None:
        """The experiment in which the verifier passed it, if it did."""
        tried = probing.experiment("oracle", self.script)
        if not tried.passed or (self.opposite and not probing.experiment("oracle", self.opposite).passed):
            return None
        return None if self.control and probing.experiment("oracle", self.control).passed else tried


def damaged_variants(probing: ProbeContext) -> list[DamagedVariant]:
    """File by file, the coarsest damage first. Making the list runs no verifier but the oracle's."""
    products = [it for it in probing.products if it.data.strip()]
    variants: list[DamagedVariant] = []
    for product in [it for it in products if probing.asks_for(it.path)][:_MOST_FILES]:
        variants.append(_undone(probing, product))
        if product.text and product.is_code:
            variants += _code_variants(probing, product, product.text)
        elif product.text and product.original is None and not _PROSE.search(product.path):
            variants += _number_variants(probing, product, product.text)
            variants += _hedged_variants(probing, product, product.text)
    # An instruction that describes a bug in a repository names no file.
    unnamed = [it for it in products if it.is_code and it.original and not probing.asks_for(it.path)]
    for product in unnamed[:_MOST_UNNAMED_FILES]:
        variants += [_undone(probing, product), *_code_variants(probing, product, product.text or "")]
    return variants


def _writing(product: GoldFile, content: str) -> str:
    return script_to_write({product.path: content.encode()})


def _is_demanded(probing: ProbeContext, name: str) -> bool:
    sentences = [it for it in re.split(r"(?<=[.!?])\s|\n\s*\n", probing.task.instruction) if mentions(it, name)]
    return bool(sentences) and not any(map(_OPTIONAL.search, sentences))


def _undone(probing: ProbeContext, product: GoldFile) -> DamagedVariant:
    script = script_to_write({product.path: product.original})
    if product.original is not None:
        description = f"The gold solution's change to {product.path} is not needed to pass."
        return DamagedVariant(product.path, script, description, must_fail=False, covers_file=True)
    has_code = any(it.is_code and it is not product for it in probing.products)
    if has_code and mentions(probing.test_text, product.name):
        description = f"The verifier passes without {product.path}. It may make the file anew from the agent's code."
        return DamagedVariant(product.path, script, description, must_fail=False, covers_file=True)
    description = f"The instruction names {product.path}, and the verifier passes without it."
    return DamagedVariant(product.path, script, description, _is_demanded(probing, product.name), covers_file=True)


def _number_variants(probing: ProbeContext, product: GoldFile, text: str) -> Iterator[DamagedVariant]:
    def variant(field: str | None, description: str, *, must_fail: bool) -> DamagedVariant | None:
        high, low = (change_numbers(product.path, text, change, field) for change in (far_above, far_below))
        if high is None or low is None:
            return None
        return DamagedVariant(product.path, _writing(product, high), description, must_fail, _writing(product, low))

    fields = fields_of(product.path, text)
    # In free text, the numbers may be beside the point.
    is_data = bool(fields) or not re.search(r"[a-zA-Z]{3} [a-zA-Z]{2}", text)
    description = f"Every number in {product.path} can be wrong, and it still passes."
    if whole := variant(None, description, must_fail=is_data and _is_demanded(probing, product.name)):
        yield replace(whole, covers_file=True)
    by_field = (
        variant(
            field,
            f"`{field}` in {product.path} can be far too high or far too low, and it still passes.",
            must_fail=_is_demanded(probing, field),
        )
        for field in fields
        if len(fields) > 1 and mentions(probing.task.instruction, field)
    )
    yield from islice(filter(None, by_field), _MOST_PARTS)


def _hedged_variants(probing: ProbeContext, product: GoldFile, text: str) -> Iterator[DamagedVariant]:
    inputs = [it.text for it in probing.inputs if not is_code(it.path, it.data)]
    for hedge in hedges(product.path, text, probing.task.instruction, inputs):
        layout = "" if hedge.is_on_one_line else ", one to a line"
        description = (
            f"The verifier only searches {product.path} for the answer: it passes `{hedge.right}` listed with "
            f"`{'` and `'.join(hedge.wrong)}`{layout}, so naming every candidate would pass."
        )
        must_fail = hedge.is_on_one_line and _is_demanded(probing, product.name)
        script, control = _writing(product, hedge.hedged), _writing(product, hedge.only_wrong)
        yield DamagedVariant(product.path, script, description, must_fail, control=control, covers_file=True)


def _code_variants(probing: ProbeContext, product: GoldFile, text: str) -> Iterator[DamagedVariant]:
    original, code = decode(product.original or b""), SourceCode(product.path, text)
    before = SourceCode(product.path, original).functions
    written = [name for name, function in code.functions.items() if before.get(name) != function]
    # A verifier may run a program that the gold solution compiled, and never build it again.
    description = f"The verifier passes when {product.path} is not code at all, so it never builds or runs it."
    yield DamagedVariant(product.path, _writing(product, _NOT_CODE), description, must_fail=False, covers_file=True)
    asked = [it for it in written if re.search(rf"\b{re.escape(it)}\(|`{re.escape(it)}`", probing.task.instruction)]
    for name in asked[:_MOST_PARTS]:
        description = f"The instruction asks for {name}() in {product.path}, and the verifier never runs it."
        script = _writing(product, code.with_crashing(name))
        yield DamagedVariant(product.path, script, description, _is_demanded(probing, name))
    for condition, spoilt in islice(code.without_branches(original), _MOST_BRANCHES):
        description = f"The gold {product.name} still passes when its branch `if {condition[:120]}` is never taken."
        yield DamagedVariant(product.path, _writing(product, spoilt), description, must_fail=False)
