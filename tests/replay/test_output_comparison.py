"""A replayed output, or a verifier's message, against the recorded one."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.replay.actions import Seen
from judge.replay.compare.command_output import compare
from judge.replay.compare.verifier_runs import differing_complaints, fails_alike
from judge.verifier.results import Verification

TODAY = datetime.now(UTC)
LONG = "".join(f"row {number} of the table\n" for number in range(300))
LISTING = "total {}\n-rw-r--r-- 1 root root {} {} 10:00 {}"
ALIKE = {
    "a long listing": (LISTING.format(8, 5, "May 1", "a.txt"), LISTING.format(12, 5, "Jun 2", "a.txt")),
    "a packed file's size": (LISTING.format(8, 501, "May 1", "a.xlsx"), LISTING.format(8, 502, "May 1", "a.xlsx")),
    "columns": ("a.txt  b.txt  c", "a.txt\nb.txt\nc"),
    "the day": ("Date: Fri, 15 May 2020 F: 1.5", f"Date: {TODAY:%a, %d %b %Y} F: 1.5"),
    "a log's clock": ("2020-05-15 10:00:01,5 done", f"{TODAY:%Y-%m-%d %H:%M:%S},7 done"),
    "date": ("Fri May 15 10:00:01 UTC 2020", f"{TODAY:%a %b %e %H:%M:%S} UTC {TODAY.year}"),
    "pip's notices": ("ok\n\n[notice] A new release of pip is available: 24.0 -> 25.1", "ok"),
    "a library's warning": ("7", "/app/a.py:3: FutureWarning: it will change\n  frame.fillna(0)\n7"),
    "a cut with no mark": (LONG[:4000], LONG),
    "a marked cut": ("row 0 of the table\n[... 298 lines truncated ...]\nrow 299 of the table", LONG),
    "Python's suggestion": (
        "NameError: name 'su' is not defined. Did you mean: 'sum'?",
        "NameError: name 'su' is not defined",
    ),
    "a duration": ("3 passed in 0.12s", "3 passed in 4.50s"),
    "tabs, as a terminal shows them": ("a\n        b", " a\n\tb"),
}
UNLIKE = {
    "a total": ("total 42", "total 41"),
    "a list": ("[1, 3, 2]", "[3, 2, 1]"),
    "the order of lines": ("1\n3\n2", "3\n2\n1"),
    "indentation beside noise": ("a:\n  b: 0.7604862189563009", "a:\n   b: 0.7604862189563012"),
    "a repeated line": ("a\na\nb", "a\nb"),
    "where numbers part": ("1 23", "12 3"),
    "a date in the data": ("first: 2020-05-15 10:00:01", "first: 2020-05-16 10:00:01"),
    "a text file's size": (LISTING.format(8, 5, "May 1", "a.txt"), LISTING.format(8, 0, "May 1", "a.txt")),
    "a short output's end": ("a", "a\nb"),
}
ROWS = st.lists(st.lists(st.integers(0, 9999), min_size=1, max_size=4), min_size=1, max_size=8)


def printed(rows, gap=" ", end="\n"):
    return "".join(f"value{gap}{gap.join(map(str, row))}{end}" for row in rows)


@pytest.mark.parametrize("name", ALIKE)
def test_noise_is_no_difference(name):
    recorded, replayed = ALIKE[name]
    assert compare(Seen(recorded), replayed).difference is None


@pytest.mark.parametrize("name", UNLIKE)
def test_content_is_a_difference(name):
    recorded, replayed = UNLIKE[name]
    assert compare(Seen(recorded), replayed).difference


@given(ROWS, st.sampled_from([" ", "   ", "\t"]), st.sampled_from(["\n", "\r\n", " \x1b[0m\n\n"]))
def test_spacing_and_colour_never_differ(rows, gap, end):
    assert compare(Seen(printed(rows)), printed(rows, gap, end)).difference is None


@given(ROWS, ROWS)
def test_other_numbers_always_differ(rows, others):
    assert (compare(Seen(printed(rows)), printed(others)).difference is None) == (rows == others)


def test_an_error_that_only_the_replay_met_is_hard():
    assert compare(Seen("42"), "sh: bc: not found").hard
    assert compare(Seen("42", exit_code=0), "42", 1).hard
    assert compare(Seen(), "sh: bc: not found", 127).hard
    assert not compare(Seen("42"), "41").hard


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("got [1, 3, 2]", "got [3, 2, 1]", True),
        ("expected 3, got 4", "expected 4, got 3", True),
        ("missing {'a', 'b'}", "missing {'b', 'a'}", False),
        ("took 1.5 s at 0x7f00aa", "took 2.5 s at 0x7f11bb", False),
        ("0.30000000004 is off", "0.3 is off", False),
    ],
)
def test_failure_messages(one, other, differ):
    one, other = (Verification(tests={"t": "failed"}, failures={"t": text}) for text in (one, other))
    assert bool(differing_complaints(one, other)) == differ


def test_two_runs_that_only_skip_the_same_test_fail_alike():
    def run(first, seconds):
        return Verification(rewards={"reward": 0}, tests={"a": first, "b": "skipped"}, output=f"Ran in {seconds}s")

    assert fails_alike(run("passed", 0.4), run("passed", 0.9))
    assert not fails_alike(run("failed", 0.4), run("passed", 0.4))
