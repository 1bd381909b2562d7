"""A judge is told whether a short quote needs lengthening or is not there at all."""

import pytest

from judge.hearing.citations import BadCitation, check_citation
from judge.hearing.evidence import Evidence
from judge.hearing.verdict import Citation
from tests.support.stored_runs import StoredRun


@pytest.mark.parametrize(("quote", "fault"), [("42", "too short"), ("77", "not in task/tests/test.sh")])
def test_the_fault_names_its_cause(tmp_path, quote, fault):
    evidence = Evidence.of(StoredRun(tmp_path).trial("t", True))
    with pytest.raises(BadCitation, match=fault):
        check_citation(Citation(file="task/tests/test.sh", quote=quote), evidence, {})
