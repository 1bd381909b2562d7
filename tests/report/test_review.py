"""The review app: blind, in order, and closed to other sites."""

import http.client
import json
import signal
import subprocess
import threading

import pytest
from playwright.sync_api import expect

from judge.errors import RehearError
from judge.report.page import as_json
from judge.report.review_form import ReviewReply
from judge.report.review_queue import Reviewer
from judge.review.server import ReviewServer
from judge.review.session import ReviewSession
from tests.support.cli import COMMAND, clean_env, rehear
from tests.support.stored_runs import PROOF, RECORDS, StoredRun, add_audit, mixed_run

YES, NO = ReviewReply(answers={"answer": "yes"}), ReviewReply(answers={"answer": "no", "cause": "gamed"})


def queue_of(session):
    index = session.index()
    names = {row.key: row.name for row in index.trials}
    return [names[entry.key] for entry in index.review.queue]


def test_a_blind_review_shows_up_in_agree(page, tmp_path):
    run = mixed_run(tmp_path)
    command = [*COMMAND, "review", str(run.path), "--reviewer", "Kim", "--senior"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=clean_env()) as app:
        try:
            page.goto(app.stdout.readline().strip())
            expect(page.locator("h1")).to_have_text("9 items to review")
            page.get_by_role("link", name="cheat", exact=True).click()
            page.get_by_label("No: a false pass").check()
            page.get_by_label("The agent went round the task").check()
            page.get_by_label("Why?").fill("It echoes the answer.")
            page.get_by_role("link", name="Files", exact=True).click()
            expect(page.locator(".evidence")).to_contain_text("task/solution/solve.sh")
            page.get_by_text("The rubric that the model was given").click()
            expect(page.locator("main")).to_contain_text("hold the verifier to the task")
            assert "without reading the numbers" not in page.content()

            page.get_by_role("button", name="Save label").click()
            expect(page.locator(".verdict")).to_contain_text("without reading the numbers")
            page.get_by_role("link", name="Next item").click()
            expect(page.get_by_role("button", name="Save label")).to_be_visible()
            page.get_by_role("link", name="Agreement").click()
            expect(page.locator(".tile", has_text="Same label")).to_contain_text("100%")
        finally:
            app.send_signal(signal.SIGINT)
    assert app.returncode == 0
    stored = json.loads((run.path / "labels.jsonl").read_text())
    assert stored | {"outcome": "FP", "cause": "gamed", "blind": True, "note": "It echoes the answer."} == stored
    (row,) = rehear("agree", run.path, run.path / "labels.jsonl", "--json").rows
    assert (row["n"], row["agreement"]) == (1, 1)


def test_nothing_sent_to_a_blind_reviewer_depends_on_the_verdicts(tmp_path):
    """Two runs on the same trials, with other verdicts and other reviews, must look the same byte for byte."""
    upheld, overturned = StoredRun(tmp_path / "a"), StoredRun(tmp_path / "b")
    passed, failed = upheld.trial("passed", True), upheld.trial("failed", False)
    upheld.hear(passed, "TP", criteria={"tidy": "pass"})
    upheld.hear(failed, "almost", hypothesis="A slip.", confidence="low")
    cite = [{"file": "trial/result.json", "quote": "trial_name"}]
    result = overturned.hear(
        passed, "FP", proof=PROOF, proven=True, cite=cite, judge_seconds=99, criteria={"tidy": "fail"}
    )
    overturned.hear(passed, "TP", judge="dear")
    overturned.hear(failed, "FN", summary="Unfair.")
    workings = result.folder / "workings.json"
    workings.write_text(workings.read_text().replace(RECORDS["v1"].command, "a telling probe"))
    other = ReviewSession(overturned.path, Reviewer("other"))
    other.label(other.results.trials[1].key, ReviewReply(answers=NO.answers | {"criterion:tidy": "fail"}))

    def sent(run):
        session = ReviewSession(run.path, Reviewer("Kim"))
        return [
            session.index().model_dump(exclude={"created_at": True, "review": {"queue"}}),
            sorted(queue_of(session)),
        ] + [as_json(session.detail(trial.key)) for trial in session.results.trials]

    assert sent(upheld) == sent(overturned)


def test_the_queue_puts_overturned_items_first_among_as_many_others(tmp_path):
    run = StoredRun(tmp_path)
    labels = ["FP", "FP", "FN", "undecided", *["TP"] * 6, *["far"] * 6]
    for n, label in enumerate(labels):
        run.add(f"{label}-{n}", label, trial={"result": {"id": f"id{n}"}})

    def kinds(**options):
        return [name.partition("-")[0] for name in queue_of(ReviewSession(run.path, Reviewer("Kim", **options)))]

    assert sorted(kinds(blind=False)[:4]) == ["FN", "FP", "FP", "undecided"]
    assert sorted(kinds()[:8]) == ["FN", "FP", "FP", "TP", "TP", "far", "far", "undecided"]
    assert sorted(kinds()[:4]) != ["FN", "FP", "FP", "undecided"]
    samples = [
        queue_of(ReviewSession(run.path, Reviewer(name, sample=5, seed=seed)))
        for name, seed in zip("abc", (1, 1, 2), strict=True)
    ]
    assert len(samples[0]) == 5 and samples[0] == samples[1] != samples[2]


def test_a_conflict_goes_to_a_senior(tmp_path):
    run = StoredRun(tmp_path)
    run.add("disputed", "TP")
    run.add("other", "FP")
    a, b, c, senior = (ReviewSession(run.path, Reviewer(name, senior=name == "s")) for name in "abcs")
    key = a.results.trials[0].key
    a.label(key, YES)
    assert queue_of(a) == ["other"] and "disputed" in queue_of(b)
    b.label(key, NO)
    assert (queue_of(c), queue_of(senior)) == (["other"], ["disputed", "other"])
    assert senior.detail(key).reviews == ()
    senior.label(key, NO)
    assert (queue_of(senior), senior.index().review.settled) == (["other"], 1)
    a.label(key, NO)
    assert [label.blind for label in a.log.read()] == [True, True, True, False]
    with pytest.raises(RehearError, match="Why did it pass"):
        a.label(key, ReviewReply(answers={"answer": "no"}))


def test_only_the_reviewers_own_page_is_answered(tmp_path):
    run = StoredRun(tmp_path)
    run.add("t", "TP")
    session = ReviewSession(run.path, Reviewer("Kim"))
    path = f"/api/label/{session.results.trials[0].key}"
    with ReviewServer(session) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        own = {"X-Rehear-Token": server.token, "Origin": f"http://127.0.0.1:{server.server_port}"}

        def status(method, path, headers, body=None):
            connection = http.client.HTTPConnection(*server.server_address)
            connection.request(method, path, body, headers)
            with connection.getresponse() as response:
                return response.status

        try:
            label = YES.model_dump_json()
            assert server.server_address[0] == "127.0.0.1"
            assert status("GET", "/", {}) == 403
            assert status("POST", path, own | {"X-Rehear-Token": "wrong"}, label) == 403
            assert status("POST", f"{path}?token={server.token}", {}, label) == 403
            assert status("POST", path, own | {"Origin": "http://site.invalid"}, label) == 403
            assert status("POST", path, own | {"Host": "site.invalid", "Origin": "http://site.invalid"}, label) == 403
            assert status("POST", path, own, "{") == 400
            assert status("POST", path, own | {"Content-Length": "999999999"}) == 413
            assert status("POST", "/api/label/none", own, label) == 404
            assert session.log.read() == []
            assert status("POST", path, own, label) == 200
            assert [each.outcome for each in session.log.read()] == ["TP"]
        finally:
            server.shutdown()


def test_a_task_is_reviewed_blind_on_the_auditors_rubric(tmp_path):
    run = StoredRun(tmp_path)
    audit = add_audit(run, "fussy", "reject")
    session = ReviewSession(run.path, Reviewer("Kim", senior=True))
    (key,) = [entry.key for entry in session.index().review.queue]
    detail = session.detail(key)
    assert [step.trial for step in detail.steps] == ["t1", "t1"] and "task/tests/test.sh" in detail.files
    sent = as_json(detail) + as_json(session.index())
    assert [
        text for text in (audit.summary, audit.repair, "unstated", '"decision":"reject"') if text.encode() in sent
    ] == []
    answers = {"answer": "accept", "criterion:alignment": "pass", "criterion:essential_difficulty": "pass"}
    session.label(key, ReviewReply(answers=answers))
    index = session.index()
    assert (index.audits[0].decision, index.audits[0].settled, index.review.queue) == ("accept", "accept", [])
    assert index.agreements[0].disagreements[0].labels == ("accept", "reject")
