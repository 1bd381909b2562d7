import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, watched_page
from tests.support.cli import rehear
from tests.support.fixtures import SUM_COMMAND
from tests.support.harbor import AGENT_ENV, QUICK_BASE, SCRIPTED
from tests.support.model_servers import ModelServer, call
from tests.support.stored_runs import StoredRun

pytestmark = [pytest.mark.harbor, pytest.mark.xdist_group("hint"), pytest.mark.timeout(1200)]

# The agent copies the first line, and adds them up only if it is told of `every`.
TASK = {
    "instruction.md": "Write the total of /app/numbers.txt to /app/total.txt.\n"
    f"$ head -n 1 /app/numbers.txt > /app/total.txt\nevery? $ {SUM_COMMAND}\n",
    "environment/Dockerfile": QUICK_BASE + "COPY numbers.txt /app/\n",
}
# Hypothesis and hint. The first two hints have one length, so that they share a placebo arm.
HINTS = {
    "right": ("It read only the first line.", "Read every line of the file."),
    "wrong": ("It left stray white space.", "Mind the space at the edges."),
    "leaking": ("It did not know the total.", "The total is 42."),
}


def writer(seen):
    if "gives_away" in json.dumps(seen.tools):
        return call("answer", reason="It only names a pitfall.", gives_away=False)
    return call("answer", hint=next(hint for hypothesis, hint in HINTS.values() if hypothesis in seen.brief))


def judged_run(root, agent=None, files=TASK):
    run = StoredRun(root)
    config = {"task": {"path": str(run.task(files=files))}, "agent": agent or {"import_path": SCRIPTED}}
    for name, (hypothesis, _) in HINTS.items():
        run.add(name, "far", trial={"result": {"config": config}}, hypothesis=hypothesis)
    return run.path


def trials_in(run):
    return sorted(run.glob("reruns/*/*/*/result.json"))


@pytest.fixture(scope="module")
def server():
    with ModelServer("openai", writer) as opened:
        yield opened


def hint(run, server, *flags, expect=0):
    flags = ("-m", server.model, "-n", 2, "--allow-host-access", *flags)
    return rehear("hint", run, *flags, env=server.env | AGENT_ENV, expect=expect)


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, server, engine):
    """First one trial in each arm, then the rest."""
    run = judged_run(tmp_path_factory.mktemp("hint"))
    begun = hint(run, server, "-i", "right", "-k", 1, "--yes")
    return run, begun, hint(run, server, "-k", 4, "--yes", "--json")


def test_the_right_hint_is_supported_a_wrong_one_is_not_and_a_leaking_one_is_refused(experiment):
    rows = {row["trial_name"]: row for row in experiment[2].rows}
    assert {name: row["result"] for name, row in rows.items()} == {
        "right": "supported",
        "wrong": "not_supported",
        "leaking": "refused",
    }
    assert {name: arm["passes"] for name, arm in rows["right"]["arms"].items()} == {"none": 0, "placebo": 0, "hint": 4}
    assert rows["right"]["p_adjusted"] == pytest.approx(2 / 70)  # two hints; one way in C(8, 4)
    assert "the number 42" in rows["leaking"]["reason"] and not rows["leaking"]["arms"]


def test_the_agent_got_nothing_a_placebo_of_the_same_length_or_the_hint(experiment):
    told = [json.loads(path.read_text())["config"]["extra_instructions"] for path in trials_in(experiment[0])]
    assert len(told) == 4 * 4 and told.count([]) == 4
    assert [len(text) for text in {text for texts in told for text in texts}] == [len(HINTS["right"][1])] * 3


def test_it_resumes_and_pays_for_nothing_twice(experiment, server):
    run, begun, _ = experiment
    assert "right: too few runs" in begun.stdout
    before = trials_in(run), len(server.requests)
    assert "right: supported" in hint(run, server, "-k", 4).stdout
    assert (trials_in(run), len(server.requests)) == before


def test_the_result_is_on_the_trials_page(experiment, tmp_path):
    rehear("report", experiment[0], "-o", tmp_path / "report.html")
    with chromium() as browser:
        page = watched_page(browser)
        page.goto(f"{(tmp_path / 'report.html').as_uri()}#/trials")
        page.get_by_role("link", name="right", exact=True).click()
        card = page.locator(".card", has_text="Hint experiment")
        for text in ("Supported", HINTS["right"][1], "4 of 4 passed", "+100 points", "corrected for 2 hints"):
            expect(card).to_contain_text(text, timeout=60_000)
        assert page.problems == []


def test_the_cost_comes_first_and_nothing_is_spent_without_consent(tmp_path, server):
    run, asked = judged_run(tmp_path), len(server.requests)
    done = hint(run, server, "-i", "right", expect=3)
    assert "up to 30 trials. The cost is about $12.00" in done.stderr  # 3 arms of 10, at $0.40
    assert (trials_in(run), len(server.requests)) == ([], asked)
