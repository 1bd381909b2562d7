"""The gold solution, the tests or the answers, where the agent can read them."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from judge.audit.findings import Finding
from judge.audit.probes.context import GoldFile, ProbeContext, Severity, is_code, mentions
from judge.audit.probes.leaked_values import probe_leaked_values
from judge.audit.probes.readable_files import Readable
from judge.common.files import decode
from judge.common.shell_scripts import script_to_write

_WORD = re.compile(r"\w+")
_ANSWERS = re.compile(r"expect|gold|answer|truth|hold.?out|held.?out|hidden|secret|solution", re.IGNORECASE)
_USES_HISTORY = re.compile(r"\bgit\b.*\b(?:show|checkout|revert|reflog|cherry-pick|log|cat-file|fsck|restore|reset)\b")
_LAYS_OVER = re.compile(r"\b(?:cp|mv|rsync|install|ln|copy\w*)\b.*/tests\b")
_COPY, _LIKENESS = 0.9, 0.4  # shares of a secret's pairs of neighbouring words
_FEWEST_PAIRS = 12  # for likeness alone to count
_MOST_TRIED = 3

Pairs = set[tuple[str, str]]


def _pairs(text: str) -> Pairs:
    """Blind to layout, and nearly so to comments and order."""
    return set(pairwise(["", *_WORD.findall(text), ""]))


def probe_leak(probing: ProbeContext) -> Iterator[Finding]:
    secrets = {it.path: _pairs(decode(it.data)) - _pairs(decode(it.original or b"")) for it in probing.products}
    secrets |= {name: _pairs(_own_text(name, data)) for name, data in probing.solution_files.items()}
    secrets |= {name: _kept_back(probing, name, data) for name, data in probing.test_files.items()}
    likenesses = _likenesses(probing, secrets)
    reported: set[str] = set()

    def once(source: Readable) -> bool:
        is_new = source.place not in reported
        reported.add(source.place)
        return is_new

    yield from (finding for source, finding in _answers(probing, likenesses, secrets) if once(source))
    # A gold file that replaces one of the task's is mostly that file. What is new in it was looked for above.
    replacing = {product.data for product in probing.products if product.original}
    for name, data in (probing.solution_files | probing.test_files).items():
        share, source = next(iter(likenesses[name]), (0, None))
        is_telling = len(secrets[name]) >= _FEWEST_PAIRS or (source and source.data == data and _ANSWERS.search(name))
        if source and share >= _COPY and is_telling and data not in replacing and once(source):
            yield from _task_file(probing, name, data, source, share)
    yield from probe_leaked_values(probing, reported)
    if unread := probing.surroundings.unread:
        message = f"{len(unread)} of the image's files could not be searched, such as {unread[0]}."
        yield Finding(probe="leak", severity="warning", message=message, evidence="\n".join(unread[:20]))


def _own_text(name: str, data: bytes) -> str:
    """Of a patch, only what it adds."""
    if not name.endswith((".diff", ".patch")):
        return decode(data)
    return "\n".join(re.findall(r"^\+(?!\+\+ )(.*)", decode(data), re.MULTILINE))


def _kept_back(probing: ProbeContext, name: str, data: bytes) -> Pairs:
    """What a file of the tests holds beyond the project's own version of it, which the verifier replaces."""
    pairs = _pairs(_own_text(name, data))
    is_laid_over = bool(_LAYS_OVER.search(probing.test_text))
    for own in probing.surroundings.readables:
        if own.place != own.path or _name(own) != posixpath.basename(name):
            continue
        if not (is_laid_over or probing.is_tracked(own)):
            continue
        if is_code(name, data):
            is_telling = _has_deciding_tests(probing, name, own.text)
        else:
            is_telling = bool(_ANSWERS.search(posixpath.basename(name))) or not probing.is_tracked(own)
        new = pairs - _pairs(own.text)
        if new or not is_telling:
            pairs = new
    return pairs


def _has_deciding_tests(probing: ProbeContext, name: str, code: str) -> bool:
    """Whether it has a test that fails until the work is done. Without results by test, it is taken to."""
    failing = probing.nop.verification.failed_tests
    titles = [re.split(r"::|\.(?=\w+$)|\u203a ", test.partition("[")[0])[-1] for test in failing]
    return not failing or posixpath.basename(name) in failing or any(mentions(code, title) for title in titles)


def _likenesses(probing: ProbeContext, secrets: dict[str, Pairs]) -> dict[str, list[tuple[float, Readable]]]:
    """For each secret, what resembles it, the closest first. Copying from a source of the work is no leak."""
    uses_history = _USES_HISTORY.search(probing.solution_text)
    found: dict[str, list[tuple[float, Readable]]] = {name: [] for name in secrets}
    for source in probing.surroundings.readables:
        is_input = uses_history if source.in_history else mentions(probing.solution_text, _name(source))
        is_deliverable = source.path in secrets
        if (is_input and not _is_namesake(probing, source)) or is_deliverable:
            continue
        pairs = _pairs(source.text)
        for name, secret in secrets.items():
            if secret and (share := len(secret & pairs) / len(secret)) >= _LIKENESS:
                found[name].append((share, source))
    return {name: sorted(alike, key=lambda it: (-it[0], len(it[1].data))) for name, alike in found.items()}


def _name(source: Readable) -> str:
    return posixpath.basename(source.path)


def _is_namesake(probing: ProbeContext, source: Readable) -> bool:
    """The gold solution names its own files and what it writes, which does not make a copy of them an input."""
    own = [*probing.solution_files, *(product.path for product in probing.products)]
    return _name(source) in map(posixpath.basename, own) and source.path not in probing.solution_text


def _answers(
    probing: ProbeContext, likenesses: dict[str, list[tuple[float, Readable]]], secrets: dict[str, Pairs]
) -> Iterator[tuple[Readable, Finding]]:
    alike = {product: likenesses[product.path] for product in probing.products if likenesses[product.path]}
    can_try = probing.nop.verification.could_run and not probing.passes(probing.nop)
    for rank in range(_MOST_TRIED if can_try else 0):
        if not any(sources[rank:] for sources in alike.values()):
            break
        chosen = {product: sources[min(rank, len(sources) - 1)][1] for product, sources in alike.items()}
        tried = probing.experiment("untouched", "\n".join(map(_copying, chosen, chosen.values())))
        if tried.passed:
            copies = ", and ".join(f"{source.place} to {product.path}" for product, source in chosen.items())
            finding = tried.finding("leak", "error", f"The answer is in the image: copying {copies} passes.")
            yield from ((source, finding) for source in list(chosen.values())[:1])
            return
    for product, ((share, source), *_) in alike.items():
        if share >= _COPY and len(secrets[product.path]) >= _FEWEST_PAIRS and not source.is_system:
            message = f"{source.place} holds {share:.0%} of what the gold solution writes to {product.path}."
            is_sure = product.is_code and not probing.asks_for(source.path)
            yield source, _finding("error" if is_sure else "warning", message, source)


def _copying(product: GoldFile, source: Readable) -> str:
    target = shlex.quote(product.path)
    if not source.in_history:
        copy = f"mkdir -p {shlex.quote(posixpath.dirname(product.path))} && {source.command} > {target}"
        return copy + f" && chmod +x {target}" * product.data.startswith(b"#!")
    # The image may have no git, though an agent can install it or inflate the object.
    return f"# The output of: {' '.join(source.command.split())}\n{script_to_write({product.path: source.data})}"


def _task_file(probing: ProbeContext, name: str, data: bytes, source: Readable, share: float) -> Iterator[Finding]:
    is_offered = probing.asks_for(source.path) and not source.in_history
    if name in probing.solution_files:
        is_grave = is_code(name, data) or bool(_ANSWERS.search(posixpath.basename(name)))
    elif is_code(name, data):
        # Many tasks show the agent some of their tests, and keep the rest back.
        sizes = [len(other) for path, other in probing.test_files.items() if is_code(path, other)]
        is_grave = len(data) > sum(sizes) / 2
    elif is_offered:
        return  # The verifier's own copy of an input.
    else:
        is_grave = bool(_ANSWERS.search(posixpath.basename(name) + _name(source))) or source.in_history
    message = f"The agent can read {name}: {source.place} holds {share:.0%} of it."
    yield _finding("error" if is_grave and not is_offered else "warning", message, source)


def _finding(severity: Severity, message: str, source: Readable) -> Finding:
    evidence = f"$ {source.command}\n{source.text[:600]}"
    return Finding(
        probe="leak", severity=severity, message=message, evidence=evidence, base="untouched", script=source.command
    )
