"""The part of `unstated` about numbers: tests that want more digits than the agent was told to give."""

import re
from collections.abc import Iterator

from judge.audit.findings import Finding
from judge.audit.probes import mutations as damage
from judge.audit.probes.code_mutations import SourceCode
from judge.audit.probes.context import ProbeContext, Severity, mentions
from judge.common.shell_scripts import script_to_write

# Whole phrases, since "background", "round trip", "exactly one file" and "within the folder" say nothing of digits.
_PRECISION = re.compile(
    r"\bdecimals?\b|\b(?:\d+|\w+ significant|two|three|four|five|six|all)[ -](?:digits?|figures|places|d\.?p\b)"
    r"|\b(?:un)?round(?:ed|ing)\b|(?:^|[.:;,(-]\s*|\b(?:and|then|not|never|to) )round\b(?![ -](?:trip|robin|\d))"
    r"|\bround\(|\btoleran|\bwithin (?:an? |one |half )?[`$]?(?:0?\.\d|[\d.]+ ?%|cent|penny|relative|absolute)"
    r"|\b(?:accurate|precise|correct) to\b|\b(?:full|double|single|machine|with|at|to a) precision\b|\bprecision of\b"
    r"|\bnearest (?:\d|cent|penny|whole|integer|tenth|hundredth|thousandth)|\b(?:to the|in|whole) cents?\b"
    r"|\bexact (?:value|result|answer|number|figure|arithmetic)|\b(?:match|equal|agree|compare)\w* (?:\w+ )?exactly\b"
    r"|\bexactly (?:match|equal)|±|\+/-|\de-\d|\.\d+f\b|\bx\.xx+\b",
    re.IGNORECASE | re.MULTILINE,
)
_DOCUMENT = re.compile(r"\.(?:md|rst|txt|pdf|docx)$|README", re.IGNORECASE)
_TOLERANCE = re.compile(
    r"(?:\babs\(.*\) *<=?|\b(?:[ra]tol|rel_tol|abs_tol|abs|rel|delta|\w*TOL\w*) *=) *(\d*\.?\d+(?:e-\d+)?)"
)
_STATED_TOLERANCE = re.compile(r"(?:within|tolerance(?: of| is|:)?|±) *`?(0\.\d+|\d(?:\.\d+)?e-\d+)(?!\d| *%)", re.I)
_SEVENTH_DIGIT = 2e-7
_UNIT_FACTOR = 1000  # a tolerance stated in millimetres may be tested in metres
_NUDGING = """

def _nudged(function):
    def call(*args, **kwargs):
        x = function(*args, **kwargs)
        return x + min(abs(x) * {share!r}, {most!r}) if isinstance(x, float) and not x.is_integer() else x
    return call

"""


def states_precision(text: str) -> bool:
    return _PRECISION.search(text) is not None


def probe_precision(probing: ProbeContext) -> Iterator[Finding]:
    documents = [it.text for it in probing.surroundings.readables if _DOCUMENT.search(it.path) and not it.is_system]
    given = "\n".join([probing.task.instruction, *documents])
    if stated := [float(number) for number in _STATED_TOLERANCE.findall(given)]:
        yield from _stricter_than_stated(probing, min(stated))
    elif not states_precision(given):
        yield from _none_stated(probing)


def _none_stated(probing: ProbeContext) -> Iterator[Finding]:
    files = _nudged_data(probing, float("inf"))
    if files and (tried := probing.experiment("oracle", script_to_write(files))).failed:
        message = f"No precision is stated, yet {', '.join(files)} fails with numbers that are right to six digits."
        yield tried.finding("unstated", _severity(probing), message)
    elif lines := [line.strip() for line in probing.test_text.splitlines() if _TOLERANCE.search(line)]:
        message = f"The tests allow a tolerance that is not stated: `{lines[0][:160]}`."
        yield Finding(probe="unstated", severity="warning", message=message, evidence="\n".join(lines[:10]))


def _stricter_than_stated(probing: ProbeContext, stated: float) -> Iterator[Finding]:
    """If any test is about as loose as stated, the strict ones are probably about something else."""
    tested = [float(number) for number in _TOLERANCE.findall(probing.test_text)]
    if not tested or max(tested) * _UNIT_FACTOR * 2 > stated:
        return
    files = _nudged_data(probing, stated / 10) | _nudged_functions(probing, stated / 10)
    if files and (tried := probing.experiment("oracle", script_to_write(files))).failed:
        message = (
            f"The stated tolerance is {stated:g}, but the tests allow {max(tested):g}: {', '.join(files)} fails with "
            "results that are within the stated one."
        )
        yield tried.finding("unstated", _severity(probing), message)


def _severity(probing: ProbeContext) -> Severity:
    return "warning" if probing.surroundings.unread else "error"


def _nudged_data(probing: ProbeContext, most: float) -> dict[str, bytes]:
    def nudge(x: float) -> float:
        return x if x == round(x) else x + min(abs(x) * _SEVENTH_DIGIT, most)

    nudged = {
        it.path: damage.change_numbers(it.path, it.text, nudge)
        for it in probing.products
        if it.text
        and it.original is None
        and not it.is_code
        and probing.asks_for(it.path)
        and not re.search(r"(?i)\binf(?:inity)?\b", it.text)
    }
    return {path: text.encode() for path, text in nudged.items() if text}


def _nudged_functions(probing: ProbeContext, most: float) -> dict[str, bytes]:
    files = {}
    for product in probing.products:
        text = product.text or ""
        functions = SourceCode(product.path, text).functions if damage.parse_python(product.path, text) else {}
        if names := [name for name in functions if mentions(probing.test_text, name)]:
            # Some of them are methods, which are not among the globals.
            wrapping = f"globals().update({{n: _nudged(f) for n, f in globals().items() if n in {names!r}}})\n"
            files[product.path] = (text + _NUDGING.format(share=_SEVENTH_DIGIT, most=most) + wrapping).encode()
    return files
