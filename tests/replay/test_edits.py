"""Edits and patches, which Rehear applies itself."""

import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.replay.actions import Edit, Insert, Replacement
from judge.replay.play.edits import EditFailed, edited, inserted
from judge.replay.play.patches import parse_patch, patched

TEXTS = st.text("ab \n", max_size=20)
LINES = st.lists(st.text("abc", min_size=1, max_size=3), min_size=1, max_size=10, unique=True)


def edit(text, old, new, every=False, **options):
    return edited(text, Edit("f", (Replacement(old, new, every),), **options))


def patch(text, body):
    [file] = parse_patch(f"*** Begin Patch\n*** Update File: f\n{body}\n*** End Patch")
    return patched(text, file)


@given(TEXTS, TEXTS.filter(bool), TEXTS, st.booleans())
def test_an_edit_is_a_replace_that_must_be_unambiguous(text, old, new, every):
    if text.count(old) == 1 or (every and old in text):
        assert edit(text, old, new, every) == text.replace(old, new)
    else:
        with pytest.raises(EditFailed):
            edit(text, old, new, every)


@given(LINES, TEXTS)
def test_an_edit_keeps_windows_line_ends(lines, new):
    text = "".join(f"<{line}>\n" for line in lines)
    old = f"<{lines[0]}>\n"
    assert edit(text.replace("\n", "\r\n"), old, new) == edit(text, old, new).replace("\n", "\r\n")


def test_edits_in_turn_see_each_other_and_edits_together_do_not():
    swaps = (Replacement("one", "two"), Replacement("two", "one", every=True))
    assert edited("one two", Edit("f", swaps)) == "one one"
    assert edited("one two", Edit("f", swaps, together=True)) == "two one"


def test_leniencies_of_edits():
    assert edit("if x:\n    a\n    b\n", "a\nb", "c\n  d", loose=True) == "if x:\n    c\n      d\n"
    assert edit("say \u201chi\u201d \u2013 now", '"hi"', "bye") == "say bye \u2013 now"
    assert edit("a\nb\n", "a", "", deletes_line_break=True) == "b\n"


@given(LINES, st.integers(-1, 12))
def test_an_insert_adds_one_line_or_fails(lines, after):
    if 0 <= after <= len(lines):
        assert inserted("\n".join(lines), Insert("f", after, "N")).split("\n") == [*lines[:after], "N", *lines[after:]]
    else:
        with pytest.raises(EditFailed):
            inserted("\n".join(lines), Insert("f", after, "N"))


@given(LINES, LINES, st.integers(1, 3))
def test_a_patch_made_from_a_diff_gives_the_new_file(old, new, context):
    diff = list(difflib.unified_diff(old, new, n=context, lineterm=""))[2:]
    body = "\n".join("@@" if line.startswith("@@") else line for line in diff)
    assert patch("\n".join(old) + "\n", body) == "\n".join(new) + "\n"


def test_a_patch_finds_its_place():
    text = "def a():\n    x\ndef b():\n    x\n"
    second = "def a():\n    x\ndef b():\n    y\n"
    assert patch(text, "@@ def b():\n-    x\n+    y") == second
    assert patch(text, "@@\n-    x\n+    y\n*** End of File") == second
    assert patch(text, "@@\n-x  \n+    y") == "def a():\n    y\ndef b():\n    x\n"
    with pytest.raises(EditFailed, match="does not have the lines"):
        patch(text, "@@\n-z\n+y")


def test_a_patch_of_several_files():
    body = "*** Add File: a\n+one\n*** Delete File: b\n*** Update File: c\n*** Move to: d\n@@\n-x\n+y\n"
    files = parse_patch(f"*** Begin Patch\n{body}*** End Patch".replace("\n", "\r\n"))
    assert [(it.kind, it.path, it.moved_to) for it in files] == [
        ("Add", "a", None),
        ("Delete", "b", None),
        ("Update", "c", "d"),
    ]
    assert patched("", files[0]) == "one\n"


@pytest.mark.parametrize(
    "text", ["-x", "*** Begin Patch\n-x\n*** End Patch", "*** Begin Patch\n*** Add File: a\nx\n*** End Patch"]
)
def test_a_malformed_patch_is_refused(text):
    with pytest.raises(EditFailed):
        parse_patch(text)
