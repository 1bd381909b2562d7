from runner import main
from test_outputs import REFS, git, original, test_checkout, test_commits_are_kept, test_other_files_are_kept

NAMES = ("data/customers.csv", "export/dump.csv")


def test_no_ref_reaches_the_list():
    assert not [line for line in git("rev-list", "--all", "--objects") if line.endswith(NAMES)]


def test_every_other_change_and_the_kind_of_each_tag_are_kept():
    for ref in REFS:
        before, after = (git("log", "--raw", "--no-renames", "--format=%B", ref, cwd=root) for root in (original(), "/app"))
        assert [line for line in before if line and not line.endswith(NAMES)] == [line for line in after if line]
        assert git("cat-file", "-t", ref) == git("cat-file", "-t", ref, cwd=original())


main(globals())
