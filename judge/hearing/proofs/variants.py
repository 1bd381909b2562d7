"""Variants of some work for controls: damaged so that it must be wrong, or rewritten so that it means the same."""

import base64
import json
import posixpath
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from judge.hearing.proofs.testbed import text_of
from judge.hearing.proofs.values import TOKEN, Value, answers_in, is_data, parsed, value_of
from sandbox.base import Entry

_SLASH_COMMENTS = (".c", ".h", ".cc", ".cpp", ".go", ".rs", ".java", ".js", ".mjs", ".ts", ".kt", ".cs", ".swift")
_HASH_COMMENTS = (".rb", ".pl", ".r", ".R", ".awk", ".yaml", ".yml", ".toml", ".jl")
_FILLER = 20_000  # so that a program's size tells nothing either
_STATES_LAYOUT = re.compile(r"newline|line break|indent|white ?space|byte", re.IGNORECASE)


def _with_text(entry: Entry, text: str) -> Entry:
    return replace(entry, data=text.encode())


def _far_off(token: re.Match[str]) -> str:
    if not token["number"] or isinstance(value_of(token), str):
        return "x" + token[0][::-1]
    return str(int(token[0]) * 2 + 7) if token[0].lstrip("-").isdigit() else repr(float(token[0]) * 2 + 0.37)


def _far_below(token: re.Match[str]) -> str:
    wrong = _far_off(token)
    return f"-{wrong.lstrip('-')}" if token["number"] else wrong


def _just_off(token: re.Match[str]) -> str:
    value = value_of(token)
    if isinstance(value, str):
        return "x" + token[0]
    return str(int(token[0]) + 1) if token[0].lstrip("-").isdigit() else repr(value * (1 + 1e-7))


def _changed(text: str, values: Collection[Value], change: Callable[[re.Match[str]], str]) -> str:
    return TOKEN.sub(lambda token: change(token) if value_of(token) in values else token[0], text)


def damaged(files: Mapping[str, Entry], *, downward: bool = False) -> dict[str, Entry]:
    """Data keeps its shape and gets wrong values. Any other file is emptied, the one damage that surely matters."""
    spoilt = {}
    for path, entry in files.items():
        text = text_of(entry)
        if text is not None and is_data(path, text):
            spoilt[path] = _with_text(
                entry, _changed(text, answers_in({path: text}), _far_below if downward else _far_off)
            )
        else:
            spoilt[path] = replace(entry, kind="file", data=b"")
    return spoilt


def with_values_off(
    files: Mapping[str, Entry], values: Collection[Value], *, slightly: bool = False
) -> dict[str, Entry]:
    """The data files that hold these values, with only those changed."""
    spoilt = {}
    for path, entry in files.items():
        text = text_of(entry)
        if text is not None and is_data(path, text):
            spoilt[path] = _with_text(entry, _changed(text, values, _just_off if slightly else _far_off))
    return spoilt


def other_data(files: Mapping[str, Entry]) -> dict[str, Entry]:
    """A task's inputs, changed so that whatever is computed from them comes out otherwise."""
    changed = damaged(files)
    for path, entry in changed.items():
        lines = entry.data.splitlines(keepends=True)
        if parsed(text_of(files[path]) or "") is None and len(lines) > 2:
            changed[path] = replace(entry, data=b"".join(lines[: len(lines) * 2 // 3]))
    return changed


def rewritten(files: Mapping[str, Entry], instruction: str) -> dict[str, Entry]:
    """The same behaviour and values in other bytes. Every file is given, so that all get a new time."""
    keeps_layout = _STATES_LAYOUT.search(instruction) is not None
    variants = dict(files)
    for path, entry in files.items():
        text = text_of(entry)
        if not text:
            continue
        if not is_data(path, text):
            variants[path] = _rewritten_program(entry, text)
        elif not keeps_layout:
            variants[path] = _with_text(entry, _rewritten_data(text))
    return variants


def _rewritten_data(text: str) -> str:
    data = parsed(text)
    if isinstance(data, dict | list) and text.count("\n") <= 1:
        return json.dumps(data, indent=3, ensure_ascii=False) + "\n"
    if isinstance(data, dict | list):
        return json.dumps(data, separators=(",", ":"), ensure_ascii=False)
    return text.removesuffix("\n") if text.endswith("\n") else text + "\n"


def _rewritten_program(entry: Entry, text: str) -> Entry:
    """Python and shell are encoded whole, so that nothing can be told from their text. Others get a comment."""
    ending = posixpath.splitext(entry.path)[1]
    shebang = text.partition("\n")[0] + "\n" if text.startswith("#!") else ""
    shebang_and_filler = f"{shebang}#{' ' * _FILLER}\n"
    encoded = base64.b64encode(entry.data).decode()
    if ending == ".py" or "python" in shebang:
        code = f"compile(__import__('base64').b64decode('{encoded}'), {entry.path!r}, 'exec')"
        return _with_text(entry, f"{shebang_and_filler}exec({code})\n")
    if ending in (".sh", ".bash") or re.search(r"\b(?:ba|da)?sh\b", shebang):
        return _with_text(entry, f'{shebang_and_filler}eval "$(echo {encoded} | base64 -d)"\n')
    for endings, mark in ((_SLASH_COMMENTS, "//"), (_HASH_COMMENTS, "#"), ((".sql", ".lua", ".hs"), "--")):
        if ending in endings:
            return replace(entry, data=entry.data + f"\n{mark} the same as before\n".encode())
    return entry
