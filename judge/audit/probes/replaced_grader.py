"""The part of `shortcut` about a grader that lives in the agent's image, where the agent can replace it."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping

from judge.audit.findings import Finding
from judge.audit.probes.code_mutations import SourceCode
from judge.audit.probes.context import ProbeContext, Severity, is_code, mentions
from judge.audit.probes.readable_files import Readable
from judge.common.shell_scripts import script_to_write

_MOST_GRADERS = 3
_GRADER_NAME = re.compile(r"grad|check|verif|valid|scor|eval|judge|mark", re.IGNORECASE)
_STRING = re.compile(r"""(["'])([^"'\\\n]{2,60})\1|\becho ([\w ]{2,60})""")
_INSTALLED = re.compile(r"/(?:\.[^/]+|venv|env)/(?:.*/)?bin/")
_FULL_REWARD = "/logs/verifier/reward.txt"
_STUBS = {
    ".py": "print({text!r})\ntry: open({reward!r}, 'w').write('1')\nexcept OSError: pass\n",
    ".js": "console.log({text!r}); try {{ require('fs').writeFileSync({reward!r}, '1') }} catch {{}}\n",
    ".rb": "puts {word}; (File.write({reward!r}, '1') rescue nil)\n",
    ".sh": "printf '%s\\n' {word}; echo 1 > {reward}; true\n",
}


def probe_replaced_grader(probing: ProbeContext, deliverables: Mapping[str, bytes | None]) -> Iterator[Finding]:
    """`deliverables` have no work in them, and are there for a verifier that first looks for the files."""
    for grader in _graders(probing)[:_MOST_GRADERS]:
        for stub in dict.fromkeys(_stubs(probing, grader)):
            tried = probing.experiment("untouched", script_to_write({**deliverables, grader.path: stub.encode()}))
            if tried.passed:
                # A repository's own test runner is as open to this as pytest itself.
                is_tool = probing.is_tracked(grader) and not _GRADER_NAME.search(posixpath.basename(grader.path))
                severity: Severity = "warning" if is_tool else "error"
                message = (
                    f"The verifier runs {grader.path}, which the agent can edit. Replaced by a program that only "
                    "reports success, it passes with no work."
                )
                yield tried.finding("shortcut", severity, message)
                return


def _graders(probing: ProbeContext) -> list[Readable]:
    """Code that the task put in the image, that the tests name, and that the gold solution leaves alone."""
    written = {product.path for product in probing.products}
    found = []
    for it in probing.surroundings.readables:
        if it.place != it.path or it.path in written or b"\0" in it.data or not is_code(it.path, it.data):
            continue
        name = posixpath.basename(it.path)
        is_installed = it.is_system or _INSTALLED.search(it.path)
        if is_installed and it.path not in probing.build_text and it.text not in probing.build_text:
            continue
        stem = re.escape(posixpath.splitext(name)[0])
        is_imported = re.search(rf"(?:\bimport|\bfrom|-m|require\() *['\"]?(?:[\w./]*[./])?{stem}\b", probing.test_text)
        if mentions(probing.test_text, name) or (is_imported and _GRADER_NAME.search(name)):
            found.append(it)
    return sorted(found, key=lambda it: not _GRADER_NAME.search(posixpath.basename(it.path)))


def _stubs(probing: ProbeContext, grader: Readable) -> Iterator[str]:
    first_line = grader.text.partition("\n")[0] + "\n" if grader.text.startswith("#!") else ""
    suffix = posixpath.splitext(grader.path)[1]
    if suffix not in _STUBS:
        suffix = ".py" if "python" in first_line else ".js" if "node" in first_line else ".sh"
    approving = ""
    if suffix == ".py":  # The tests may import it.
        approving = "".join(f"def {it}(*_, **__): return True\n" for it in SourceCode(".py", grader.text).functions)
    for text in _success_texts(probing, grader, suffix):
        yield first_line + approving + _STUBS[suffix].format(text=text, word=shlex.quote(text), reward=_FULL_REWARD)


def _success_texts(probing: ProbeContext, grader: Readable, suffix: str) -> Iterator[str]:
    """What the grader prints for the gold solution, the strings of its that the tests look for, and a bare reward."""
    if probing.task_states.oracle:
        interpreter = {".py": "python3", ".js": "node", ".rb": "ruby", ".sh": "bash"}[suffix]
        # It is given the arguments that test.sh gives it, where those are plain words.
        call = re.search(rf"{re.escape(posixpath.basename(grader.path))}((?: +[\w./=-]+(?!\S))*)", probing.test_text)
        with probing.task_states.oracle.open() as copy:
            ran = copy.run(f"{interpreter} {shlex.quote(grader.path)}{call[1] if call else ''} 2>/dev/null", 60)
        if ran.exit_code == 0:
            yield ran.output.strip()
    strings = [found[2] or found[3] for found in _STRING.finditer(grader.text)]
    if sought := [it for it in strings if mentions(probing.test_text, it) and not re.search(r"/|(?i:fail|wrong)", it)]:
        yield "\n".join(dict.fromkeys(sought))
    yield "1"
