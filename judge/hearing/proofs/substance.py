"""Whether a change to some files is one of form alone, and whether a small fix pastes the answer in.

Each function returns what is wrong with the change, or None.
"""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from judge.hearing.proofs.logic import CONVERSIONS, change_of_logic, pieces_of
from judge.hearing.proofs.testbed import Files, Testbed, names, text_of
from judge.hearing.proofs.values import (
    Value,
    answers_in,
    is_figure,
    labels_of,
    missing_from,
    regrouped_values,
    rows_of,
    show_values,
    states_order,
    texts_of,
    tokens_of,
)

_FORM_WORDS = CONVERSIONS | {"def", "return", "import", "from", "as"}
_NEGATIONS: set[Value] = {"not", "no", "never", "non"}
_ALWAYS_SMALL = 20  # names, numbers and signs
_SMALL_SHARE = 0.25
_NEAR = 0.05


def change_of_substance(before: Files, after: Files, bed: Testbed) -> str | None:
    """`before` and `after` hold the same paths: those that changed."""
    if binary := _new_binary(before, after):
        return f"It makes {binary}, which is neither text nor a copy of a file of the work."
    old_data, new_data = texts_of(before, data=True), texts_of(after, data=True)
    old_code, new_code = ("\n".join(texts_of(files, data=False).values()) for files in (before, after))
    old_texts, new_texts = [*old_data.values(), old_code], [*new_data.values(), new_code]
    if sorted(filter(None, old_texts)) == sorted(filter(None, new_texts)) and old_data.keys() != new_data.keys():
        return None  # only moved
    wanted = set(_words(f"{bed.tests_text}\n{old_code}"))
    return change_of_values(old_data, new_data, bed) or change_of_logic(old_code, new_code, bed.tests_text, wanted)


def stated_all_along(before: Files, after: Files, bed: Testbed) -> str | None:
    """A name that the change brings in, though the instruction gave it."""
    for path, entry in after.items():
        if entry and before[path] is None and bed.is_named(path):
            is_moved = any(old and posixpath.basename(was) == posixpath.basename(path) for was, old in before.items())
            if not is_moved or names(bed.instruction, path):
                return path
    old, new = ({word for entry in files.values() for word in _words(text_of(entry))} for files in (before, after))
    spans = re.findall(
        r"```.*?```|`[^`\n]+`|\"[^\"\n]+\"|\b\w+\(|\b\w+_\w+\b|\b[A-Z]\w+[A-Z]\w+", bed.instruction, re.DOTALL
    )
    stated = {word for span in spans for word in _words(span)}
    return min((new - old - _FORM_WORDS) & stated, default=None)


def outweighs_the_work(originals: Files, work: Files, fixed: Files) -> str | None:
    """A fix that writes more of a program than the agent did is the work itself."""
    given, own, mended = (
        Counter(pieces_of("\n".join(texts_of(files, data=False).values()))) for files in (originals, work, fixed)
    )
    by_agent, by_fix = (own - given).total(), (mended - own).total()
    if by_fix <= max(_ALWAYS_SMALL, by_agent):
        return None
    return f"It adds {by_fix} names, numbers and signs, and the agent wrote {by_agent}."


def replaced_values(before: Files, after: Files) -> set[Value]:
    """The new values, unless a fix only corrects a few or moves them a little."""
    old, new = answers_in(texts_of(before, data=True)), answers_in(texts_of(after, data=True))
    figures = [value for value in old if isinstance(value, float)]
    far = {value for value in missing_from(new, old) if not _is_near(value, figures)}
    return far if len(far) > _SMALL_SHARE * len(new) else set()


def _is_near(value: Value, figures: Iterable[float]) -> bool:
    return isinstance(value, float) and any(
        math.isclose(value, each, rel_tol=_NEAR) or abs(value - each) == 1 for each in figures
    )


def _words(text: str | None) -> list[str]:
    return re.findall(r"[^\W\d]\w*", text or "")


def _new_binary(before: Files, after: Files) -> str | None:
    known = {entry.data for entry in before.values() if entry}
    for path, entry in after.items():
        is_link_to_work = entry is not None and entry.kind == "link" and _link_target(path, entry.data) in before
        if entry and text_of(entry) is None and entry.data not in known and not is_link_to_work:
            return path
    return None


def _link_target(path: str, target: bytes) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target.decode(errors="replace")))


def _values(texts: dict[str, str]) -> set[Value]:
    return {value for path, text in texts.items() for value in set(tokens_of(text)) - labels_of(path, text)}


def change_of_values(before: dict[str, str], after: dict[str, str], bed: Testbed) -> str | None:
    """Both are data files, by path."""
    old_text, new_text = "\n".join(before.values()), "\n".join(after.values())
    old, new = _values(before), _values(after)
    gained, lost = missing_from(new, tokens_of(old_text)), missing_from(old, tokens_of(new_text))
    if any(map(is_figure, gained | lost)) and not _only_regroups_digits(old_text, new_text):
        return f"It changes values, not only their form: {show_values(filter(is_figure, gained | lost))}."
    words = {value for value in gained if not is_figure(value)}
    # Beside figures, a word that neither the instruction nor the data knows is wording. Otherwise it is the answer.
    known = set(tokens_of(f"{bed.instruction}\n{bed.environment_text}")) if words else set()
    if answers := words & known if any(map(is_figure, new)) else words:
        return f"It brings in values that the work did not have: {show_values(answers)}."
    # A word of the task's data is an answer, unless the instruction has it too and so it may be a caption.
    of_data = set(tokens_of(bed.environment_text)) - set(tokens_of(bed.instruction)) if lost else set()
    if dropped := {value for value in lost if not is_figure(value)} & (of_data | _NEGATIONS):
        return f"It takes away a part of the answer: {show_values(dropped)}."
    was, now = _figures_by_key(old_text), _figures_by_key(new_text)
    if moved := [key for key in was.keys() & now.keys() if missing_from(now[key], was[key])]:
        return f"It gives `{min(moved)}` another value."
    return _change_of_rows(old_text, new_text, bed)


def _only_regroups_digits(before: str, after: str) -> bool:
    """As 11,343 to 11343 does, or 2024-01-05 to 20240105. A lost sign or decimal point does more."""
    old, new = ([value for value in tokens_of(text) if is_figure(value)] for text in (before, after))
    signs = [sum(isinstance(value, float) and value < 0 for value in values) for values in (old, new)]
    are_numbers = all(isinstance(value, float) for value in old + new)
    has_same_digits = re.sub(r"\D", "", before) == re.sub(r"\D", "", after)
    return has_same_digits and signs[0] == signs[1] and not (are_numbers and len(old) == len(new))


def _change_of_rows(before: str, after: str, bed: Testbed) -> str | None:
    if moved := regrouped_values(before, after):
        return f"It moves values from one row to another: {show_values(moved)}."
    old, new = rows_of(before), rows_of(after)
    if set(old) == set(new) and Counter(old) != Counter(new):
        return "It changes how often a row occurs."
    if old != new and Counter(old) == Counter(new) and states_order(bed.instruction):
        return "It changes the order, of which the instruction speaks."
    return None


def _figures_by_key(text: str) -> dict[str, set[Value]]:
    """The figures that stand after each JSON key, or else after the first word of each line."""
    pairs = re.findall(r'"([^"\n]+)"\s*:\s*"?(-?\d[\d.eE+-]*)', text)
    pairs = pairs or re.findall(r"^[^\w\n]*([^\W\d]\w*)(.*)$", text, re.MULTILINE)
    figures: dict[str, set[Value]] = {}
    for key, rest in pairs:
        if found := set(filter(is_figure, tokens_of(rest))):
            figures.setdefault(key, set()).update(found)
    return figures
