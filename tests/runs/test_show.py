"""What `rehear show` prints of a stored verdict."""

from tests.support.in_process import invoke
from tests.support.stored_runs import PROOF, StoredRun


def test_an_accusation_without_a_proof_says_what_it_lacks(tmp_path):
    run = StoredRun(tmp_path)
    run.add("bare", "FN", proven=False)
    run.add("backed", "FP", proof=PROOF, proven=True)
    assert "no verifier run backs this" in invoke("show", run.path, "bare").stdout
    assert "Unproven" not in invoke("show", run.path, "backed").stdout
