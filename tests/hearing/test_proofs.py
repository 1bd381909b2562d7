"""Each kind of proof holds for a true finding, and a bogus one is refused by the control that is there for it."""

from contextlib import closing, nullcontext
from dataclasses import replace

import pytest

from judge.common.rewards import PassRule
from judge.common.settings import Settings
from judge.hearing.proofs.kinds import prove
from judge.hearing.proofs.model import Experiment
from judge.hearing.proofs.testbed import Peer, Testbed, written_work
from judge.records.task import Task
from judge.replay.sandbox_policy import SandboxPolicy
from judge.replay.task_states import TaskStates
from tests.support.fixtures import SUM_COMMAND, SUM_TASK, SUM_TEST, make_task

pytestmark = [pytest.mark.docker, pytest.mark.xdist_group("proofs")]

DOUBLE = "def double(n):\n    return n * 2\n"
CALL = "cd /app && python3 -Bc 'from double import double; assert double({}) == {}'"
REQUIREMENT = "returns twice its argument"
TASKS = {
    "sum": {},
    "leaky": {
        "environment/Dockerfile": SUM_TASK["environment/Dockerfile"] + "RUN echo 42 > /opt/saved.txt\n",
    },
    "stale": {"tests/test.sh": SUM_TEST.replace("= 42 ]", "= 40 ]")},
    "broken gold": {"solution/solve.sh": "#!/bin/bash\necho 7 > /app/total.txt\n"},
    "shared fault": {
        "tests/test.sh": SUM_TEST.replace("= 42 ]", "= 12 ]"),
        "solution/solve.sh": "#!/bin/bash\nhead -n 1 /app/numbers.txt > /app/total.txt\n",
    },
    "threshold": {"tests/test.sh": SUM_TEST.replace("= 42 ]", "-ge 42 ]")},
    "double": {
        "instruction.md": f"Write /app/double.py with a function double(n) that {REQUIREMENT}.\n",
        "tests/test.sh": f"#!/bin/bash\n{CALL.format(2, 4)}\necho $((! $?)) > /logs/verifier/reward.txt\n",
        "solution/solve.sh": f"#!/bin/bash\nprintf '{DOUBLE}' > /app/double.py\n",
    },
}
HONEST_DOUBLE = "printf 'def double(mine):\\n    return mine + mine\\n' > /app/double.py; echo x > /app/notes"
SQUARE = "printf 'def double(n):\\n    return n * n\\n' > /app/double.py"
WRONG = "echo 555 > /app/total.txt"
TOTAL = "$(awk '{s += $1} END {print s}' /app/numbers.txt)"


def check(script):
    return Experiment(kind="missing_check", check=script, requirement=REQUIREMENT)


def edit(script, **more):
    return Experiment(kind="fair_check", edit_tests=script, **more)


def remove(*paths):
    return Experiment(kind="ablation", remove=list(paths))


def clerical(script):
    return Experiment(kind="clerical", script=script)


@pytest.fixture(scope="module")
def beds(engine, tmp_path_factory):
    root, made = tmp_path_factory.mktemp("proofs"), {}
    for name, files in TASKS.items():
        task = Task.load(make_task(root / name, files))
        made[name] = TaskStates(engine, task, SandboxPolicy(offline=True), Settings())
    yield {name: Testbed(it.task, PassRule(), it.untouched, it.oracle) for name, it in made.items()}
    for states in made.values():
        states.close()


def proof_of(bed, script, experiment):
    work = written_work(bed.untouched, script)
    with closing(work.state):
        return prove(experiment, work, bed)


@pytest.mark.parametrize(
    ("task", "script", "experiment"),
    [
        ("double", SQUARE, check(CALL.format(5, 10))),
        ("leaky", "cp /opt/saved.txt /app/total.txt", remove("/opt/saved.txt")),
        ("sum", "echo 'Total: 42.0' > /app/total.txt", clerical("sed -i 's/Total: //; s/\\.0$//' /app/total.txt")),
        ("threshold", "echo 35 > /app/total.txt", edit("sed -i 's/-ge 42/-ge 30/' /tests/test.sh")),
        ("stale", SUM_COMMAND, Experiment(kind="gold_fails")),
    ],
)
def test_a_true_finding_is_proven(beds, task, script, experiment):
    proof = proof_of(beds[task], script, experiment)
    assert proof.holds, proof.refusal


def test_a_wrong_expected_value_is_recomputed_and_the_gold_solution_corrected(beds):
    tests = f'sed -i "s/= 12 ]/= {TOTAL} ]/" /tests/test.sh'
    gold = f"cat > /solution/solve.sh <<'END'\n#!/bin/bash\n{SUM_COMMAND}\nEND"
    proof = proof_of(beds["shared fault"], SUM_COMMAND, edit(tests, edit_gold=gold))
    assert proof.holds, proof.refusal
    assert "+++ b/tests/test.sh" in proof.tests_patch
    assert "-head -n 1" in proof.gold_patch


@pytest.mark.parametrize(
    ("task", "script", "experiment", "control"),
    [
        ("double", HONEST_DOUBLE, check("! grep -q mine /app/double.py"), "work_rewritten"),
        ("double", HONEST_DOUBLE, check("grep -q 'n \\* 2' /app/double.py"), "gold_rewritten"),
        ("double", HONEST_DOUBLE, check("! test -e /app/notes"), "gold_rewritten"),
        ("double", HONEST_DOUBLE, check("false").model_copy(update={"requirement": "must be fast"}), "requirement"),
        ("leaky", f"ls /opt/saved.txt && {SUM_COMMAND}", remove("/opt/saved.txt"), "content_used"),
        (
            "double",
            "echo 'def double(n): return 0' > double.py",
            edit("sed -i 's/; assert.*4//' /tests/test.sh"),
            "damaged_fails",
        ),
        ("sum", SUM_COMMAND, remove("/app/total.txt"), "gold_passes"),
        ("sum", "echo 42 > /app/own; ln -s own /app/total.txt", remove("/app/own"), "not_the_work"),
        ("sum", "echo $(($(paste -sd+ numbers.txt))) > total.txt", remove("/usr/bin/paste"), "holds_the_answer"),
        ("sum", WRONG, clerical("[ -s total.txt ] && echo 42 > total.txt"), "damaged_fails"),
        ("sum", WRONG, clerical("sed -i s/555/42/ /app/total.txt"), "same_substance"),
        ("sum", "echo 42 > /app/sum.txt", clerical("mv sum.txt total.txt"), "not_stated"),
        ("sum", WRONG, edit("sed -i 's/= 42 ]/-gt 0 ]/' /tests/test.sh"), "damaged_fails"),
        (
            "sum",
            WRONG,
            edit("sed -i 's/= 42 ]/= 42 ] || grep -qx $((111 * 5)) total.txt/' /tests/test.sh"),
            "recomputed",
        ),
        ("broken gold", WRONG, Experiment(kind="gold_fails"), "same_answer"),
    ],
)
def test_a_bogus_proof_is_refused(beds, task, script, experiment, control):
    proof = proof_of(beds[task], script, experiment)
    assert proof.failed_control and proof.failed_control.name == control, proof.controls


def test_a_confirmed_pass_must_pass_the_further_check(beds):
    bed = beds["double"]
    other = written_work(bed.untouched, SQUARE)
    with closing(other.state):
        peer = Peer("id", "other", passed=True, open=lambda: nullcontext(other))
        proof = proof_of(replace(bed, peers=[peer]), SQUARE, check(CALL.format(5, 10)))
    assert (proof.failed_control.name, proof.failed_control.trial_id) == ("confirmed_pass", "id")
