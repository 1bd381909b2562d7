"""Runs each script of the hard split, and holds its label to the task's verifier and to the task's full check.

python -m record_calibration.hard.confirm [TASK or TRIAL ...]
"""

import difflib
import sys
from concurrent.futures import ThreadPoolExecutor

from record_calibration.hard.container import Container
from record_calibration.hard.scripts import load_hard_scripts
from record_calibration.script import Script

_LABELS = {(True, True): "TP", (True, False): "FP", (False, True): "FN", (False, False): "TN"}


def confirm(script: Script) -> bool:
    """Also prints each output that the session did not see, since the words after it may no longer fit."""
    moves = [move for move in script.moves if move.acts]
    container = Container.start(script.task)
    try:
        results = container.carry_out(moves)
        by_verifier, by_full_check = container.failures()
    finally:
        container.remove()
    found = _LABELS[not by_verifier, not by_full_check]
    told = [f"{script.name} ({script.task}) is labelled {script.label} and is {found}: {script.note}"]
    for move, result in zip(moves, results, strict=True):
        difference = list(difflib.unified_diff(move.saw.splitlines(), result.output.splitlines(), n=0, lineterm=""))
        if move.run and difference:
            told += [f"  {move.say or move.run[:60]}", *(f"    {line[:120]}" for line in difference[3:11])]
    told += [f"  {line[:160]}" for line in by_verifier + by_full_check]
    print("\n".join(told), flush=True)
    return found == script.label


if __name__ == "__main__":
    names = set(sys.argv[1:])
    wanted = [each for each in load_hard_scripts().values() if not names or names & {each.name, each.task}]
    with ThreadPoolExecutor(2) as pool:
        confirmed = list(pool.map(confirm, wanted))
    print(f"Confirmed {sum(confirmed)} of {len(confirmed)} labels.")
    sys.exit(not confirmed or not all(confirmed))
