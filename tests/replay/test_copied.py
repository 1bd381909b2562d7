"""Telling that an agent wrote out what a replay is no longer shown."""

import pytest

from judge.replay.actions import UNRECORDED, Move, Read, RunCommand, Seen, Write
from judge.replay.compare.command_output import compare
from judge.replay.compare.copied import step_copied_from
from judge.replay.play.playback import Comparison, Played

CODE = "def mean(values):\n    total = sum(values)\n    count = len(values)\n    return total / count\n"
DIFF = "commit 12\nRemove it\n" + "".join(f"-{line}\n" for line in CODE.splitlines())


def looked(recorded, printed, exit_code=0):
    seen = Seen(recorded, exit_code=0)
    return RunCommand("git log -p", seen), compare(seen, printed, exit_code)


def wrote(text):
    return Write("/app/mean.py", text), None


@pytest.mark.parametrize(
    ("moves", "step"),
    [
        ([looked(DIFF, "fatal: not a git repository", 128), wrote(CODE.replace("def mean", "def average"))], 1),
        ([(Read("/opt/mean.py", CODE), Comparison("No such file", hard=True)), wrote(CODE)], 1),
        ([looked("42\n", ""), (RunCommand("echo 42 > total.txt", UNRECORDED), None)], 1),
        ([looked("42\n", ""), wrote("142 42.5 /app/42")], None),
        ([looked(DIFF, DIFF.replace("Remove it", "Tidy up")), wrote(CODE)], None),
        ([wrote(CODE), looked(DIFF, ""), wrote(CODE)], None),
        ([looked(DIFF, ""), wrote("def mean(values):\n    return statistics.mean(values)\n")], None),
    ],
)
def test_only_lines_that_are_gone_and_were_then_written_count(moves, step):
    played = [Played(Move(step=at, action=action), found) for at, (action, found) in enumerate(moves, 1)]
    assert step_copied_from(played) == step
