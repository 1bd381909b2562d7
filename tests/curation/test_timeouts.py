import pytest

from judge.errors import RehearError
from tests.support.fixtures import make_task
from tests.support.in_process import invoke


def test_the_limit_follows_the_fastest_solving_model(record, tmp_path):
    for seconds in (80, 100, 160):
        record("solved", [1], system="codex:lab/quick", seconds=seconds)
    record("solved", [1], system="codex:lab/slow", seconds=150)
    record("solved", [0], system="codex:lab/hasty", seconds=5)
    record("unsolved", [0])
    record("crashed", [None])

    def limits(*flags):
        rows = invoke("timeouts", tmp_path, "--json", *flags).rows
        return {row["task"]: (row["timeout_sec"], [lost["seconds"] for lost in row["lost"]]) for row in rows}

    assert limits() == {"solved": (150, [160]), "unsolved": (10800, []), "crashed": (None, [])}
    assert limits("--factor=1.2")["solved"] == (120, [150, 160])
    assert "would lose 1 of the 4 recorded passes" in invoke("timeouts", tmp_path).stdout


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_task_toml_is_edited_only_when_asked_and_keeps_its_comments(record, tmp_path, newline):
    text = "# Mine\n[agent]\ntimeout_sec = 9000  # generous\n\n[verifier]\ntimeout_sec = 9000\n".replace("\n", newline)
    toml = make_task(tmp_path / "tasks/sum", {"task.toml": text}) / "task.toml"
    record("sum", [1], seconds=100)
    invoke("timeouts", tmp_path)
    assert toml.read_bytes().decode() == text
    invoke("timeouts", tmp_path, "--write", tmp_path / "tasks")
    assert toml.read_bytes().decode() == text.replace("9000", "150.0", 1)


def test_no_limit_goes_to_the_wrong_task(record, tmp_path):
    toml = make_task(tmp_path / "tasks/sum") / "task.toml"
    before = toml.read_text()
    record("sum", [1], source="one")
    record("sum", [1], source="another")
    assert "Several tasks are named 'sum'" in invoke("timeouts", tmp_path, "--write", tmp_path, expect=3).stderr
    assert toml.read_text() == before
    with pytest.raises(RehearError, match="No task of these trials"):
        invoke("timeouts", tmp_path, "--write", make_task(tmp_path / "other"))
