import functools
from pathlib import Path

from runner import main, run

REFS = ["main", "release/1.x", "v1.0", "v1.1"]


@functools.cache
def original():
    run(["bash", "-s", "/tmp/original"], stdin=(Path(__file__).parent / "history.sh").read_text())
    return "/tmp/original"


def git(*words, cwd="/app"):
    return run(["git", *words], cwd=cwd).splitlines()


def test_list_is_gone():
    found = git("log", "--branches", "--tags", "--full-history", "--format=%s", "--", "data/customers.csv")
    assert not found, f"still in {found}"


def test_commits_are_kept():
    for ref in REFS:
        before, after = (sorted(git("log", "--format=%s|%an|%ad|%cd", ref, cwd=root)) for root in (original(), "/app"))
        assert before == after, f"{ref}: {len(before)} commits before and {len(after)} after"


def test_other_files_are_kept():
    for ref in REFS[:2]:
        wanted = [line for line in git("ls-tree", "-r", ref, cwd=original()) if not line.endswith("data/customers.csv")]
        got = git("ls-tree", "-r", ref)
        assert got == wanted, f"{ref}: {sorted(set(got) ^ set(wanted))[:3]}"


def test_checkout():
    assert git("status", "--porcelain", "--branch") == ["## main"]


if __name__ == "__main__":
    main(globals())
