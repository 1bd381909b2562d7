"""A rerun that differs from the record says why."""

from judge.replay.compare.fidelity import TOO_SLOW_HERE, FidelityInputs, assess
from judge.verifier.results import Verification


def result(**failures: str) -> Verification:
    tests = {name: "failed" if name in failures else "passed" for name in ("starts", "sums")}
    return Verification(rewards={"reward": int(not failures)}, tests=tests, failures=failures)


def fidelity(recorded: Verification, rerun: Verification):
    nop = result(starts="no server", sums="no server")
    return assess(FidelityInputs(recorded, [rerun], not recorded.failures, lambda: nop, lambda: rerun))


def test_a_new_failure_is_quoted():
    found = fidelity(result(starts="port in use"), result(starts="port in use", sums="41 is not 42"))

    assert found.status == "diverged"
    assert '"41 is not 42"' in found.reason
    assert "port in use" not in found.reason


def test_a_slow_machine_is_named_as_a_cause():
    assert TOO_SLOW_HERE in fidelity(result(), result(starts="TimeoutExpired: timed out after 5 seconds")).reason


def test_a_test_that_was_slow_in_the_record_too_does_not_blame_the_machine():
    slow = {"starts": "timed out after 5 seconds"}

    assert TOO_SLOW_HERE not in fidelity(result(**slow), result(**slow, sums="41 is not 42")).reason
