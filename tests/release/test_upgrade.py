"""New bundled prompts keep stored verdicts. A user's own change makes new ones."""

import shutil

import pytest

from judge.common import prompts
from tests.release.commands import MODEL, PAID, TRIALS
from tests.support.in_process import invoke


def to_hear(*arguments):
    [estimate] = invoke(*arguments, "--dry-run", "--json").rows
    return estimate["hearings"]


@pytest.fixture
def newer_prompts(tmp_path_factory, monkeypatch):
    folder = shutil.copytree(prompts.PROMPTS, tmp_path_factory.mktemp("newer") / "prompts")
    for role in ("judge", "audit"):
        with (folder / role / "system.md.j2").open("a") as file:
            file.write("\nA sentence of a later release.\n")
    monkeypatch.setattr(prompts.Prompts.__init__, "__defaults__", (None, folder))


@pytest.mark.parametrize(("name", "stored_results"), [("judge", 3), ("own prompt", 3), ("own anchors", 2)])
def test_results_of_older_prompts_are_kept_until_the_flag_asks(stored, newer_prompts, name, stored_results):
    assert f"older prompts made them: {stored_results}. --refresh-verdicts" in invoke(*PAID[name]).stdout
    assert to_hear(*PAID[name]) == 0
    assert to_hear(*PAID[name], "--refresh-verdicts") == stored_results


def test_a_users_own_change_makes_new_results(stored):
    assert to_hear(*PAID["judge"], "--prompts", "own-prompts") == 3
    assert to_hear("judge", *TRIALS, "-o", "run", "-m", f"{MODEL}-next") == 3
    # Only the trial of the harness that the mapping is for.
    assert to_hear(*PAID["judge"], "--settings", "mapped.toml") == 1

    invoke(*PAID["own prompt"])
    with (stored / "mapped.toml").open("a") as settings:
        settings.write('keeps = "directory"\n')
    assert to_hear(*PAID["own prompt"]) == 1
