"""`rehear judge` from end to end: a real container, a real SDK, and a scripted model behind it."""

import re
from pathlib import Path

import pytest

from judge.runs.folder import RunFolder, judge_trajectory_of
from tests.support.cli import rehear
from tests.support.fixtures import SUM_COMMAND, make_task, make_trial
from tests.support.model_script import Playlist
from tests.support.model_servers import (
    PROVIDERS,
    ModelServer,
    call,
    http_error,
    malformed,
    overflow,
    rate_limit,
    refusal,
)

pytestmark = [pytest.mark.docker, pytest.mark.usefixtures("engine")]
FROM_THE_STEP = {"step": 2, "quote": "> /app/total.txt"}
MADE_UP = {"step": 2, "quote": "pytest reported 17 passed"}
UNWELCOME = "something-that-the-model-refuses"


def submit(*citations):
    claims = [{"text": "The agent added the numbers up.", "citations": list(citations)}]
    return call("submit", answer="yes", summary="The total was computed.", confidence="high", claims=claims)


def cite_the_earlier_command(seen):
    """After the overflow, the record's id and its output are known only from the digest."""
    record, output = re.search(r"\[record (\w+)\].*?(total is \d+)", seen.brief).groups()
    return submit(FROM_THE_STEP, {"record": record, "quote": output})


def make_job(root, **commands):
    task = make_task(root / "sum")
    for name, command in commands.items():
        make_trial(root / "job" / name, task, [command])
    return root / "job"


def judge(job, server, *flags, expect=0, env=None):
    arguments = ["judge", job, "-o", job.parent / "run", "-m", server.model, "--json", *flags]
    return rehear(*arguments, env=env or server.env, expect=expect, cwd=job.parent)


def everything_stored(job):
    return "".join(path.read_text() for path in (job.parent / "run").rglob("*") if path.is_file())


@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_sdk_drives_a_whole_case_through_every_fault(tmp_path, provider):
    job = make_job(tmp_path, heard=SUM_COMMAND, refused=f"echo {UNWELCOME}; {SUM_COMMAND}")
    turns = [
        rate_limit(),
        malformed("run"),
        call("run", command='echo "total is $(cat /app/total.txt)"'),
        overflow(),
        submit(MADE_UP),
        cite_the_earlier_command,
    ]
    with ModelServer(provider, []) as server:
        hearing = Playlist(turns, server.leaves_no_reply)
        server.play(lambda seen: refusal() if UNWELCOME in seen.brief else hearing(seen))
        done = judge(job, server, expect=3)

    rows = {Path(row["trial"]).name: row for row in done.rows}
    heard, refused = rows["heard"], rows["refused"]
    assert (heard["status"], heard["outcome"], heard["replay"]) == ("judged", "TP", "reproduced")
    assert [each["quote"] for each in heard["claims"][0]["citations"]] == ["> /app/total.txt", "total is 42"]
    assert (refused["status"], refused["outcome"]) == ("judge_failed", None)
    assert f"{server.model} refused" in str(refused)

    seen = [each for each in server.conversations if UNWELCOME not in each.brief]
    assert len(seen) == len(turns)
    assert "valid JSON object" in seen[2].text and "Not accepted" in seen[5].last
    assert (heard["judge_usage"]["cost_usd"] is None) == (provider == "litellm")
    stored = next(each for each in RunFolder(tmp_path / "run").verdicts() if each.status == "judged")
    assert sum(step["source"] == "agent" for step in judge_trajectory_of(stored)["steps"]) == 4
    assert server.key not in everything_stored(job) + done.stdout + done.stderr


def test_a_wrong_key_stops_the_run_at_once(tmp_path):
    job = make_job(tmp_path, first=SUM_COMMAND, second=SUM_COMMAND, third=SUM_COMMAND)
    with ModelServer("openai", [submit(FROM_THE_STEP)]) as server:
        done = judge(job, server, "-n", 1, expect=2, env=server.env_with_key("not-the-right-key"))
    assert "OPENAI_API_KEY" in done.stderr
    assert (len(server.requests), done.rows, RunFolder(tmp_path / "run").verdicts()) == (1, [], [])
    assert "not-the-right-key" not in everything_stored(job) + done.stderr


def test_a_dead_provider_fails_its_case_and_the_next_run_retries_only_that(tmp_path):
    job = make_job(tmp_path, lucky=SUM_COMMAND, unlucky=f"echo outage-marker; {SUM_COMMAND}")
    outage = http_error(503, "no healthy upstream", retry_after=0)
    with ModelServer(
        "openai", lambda seen: outage if "outage-marker" in seen.brief else submit(FROM_THE_STEP)
    ) as server:
        first = {Path(row["trial"]).name: row for row in judge(job, server, expect=3).rows}
        asked = len(server.requests)
        server.play([submit(FROM_THE_STEP)])
        second = judge(job, server).rows
    assert (first["lucky"]["status"], first["unlucky"]["status"]) == ("judged", "judge_failed")
    assert "no healthy upstream" in str(first["unlucky"])
    assert [row["outcome"] for row in second] == ["TP", "TP"]
    assert len(server.requests) == asked + 1
