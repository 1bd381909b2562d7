"""Lets an agent work a task, and writes down each move with what it printed.

python -m record_calibration.hard.work SESSION --start TASK   # prints the instruction
python -m record_calibration.hard.work SESSION < moves.yaml   # as often as needed; words alone end the session
"""

import argparse
import sys
from typing import Any

import yaml

from record_calibration.hard.container import TASKS, Container
from record_calibration.hard.scripts import SESSIONS
from record_calibration.script import Move


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def take_turn(session: dict[str, Any], move: Move) -> None:
    container = Container(session["task"], session["container"])
    entry = move.model_dump(exclude_defaults=True)
    if move.acts:
        [result] = container.carry_out([move])
        entry["saw"] = result.output
        print(f"[{len(session['moves'])}] exit {result.code}\n{result.output}", end="")
    else:
        container.remove()
        del session["container"]
    session["moves"].append(entry)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("session")
    parser.add_argument("--start", metavar="TASK")
    options = parser.parse_args()
    path = SESSIONS / f"{options.session}.yaml"
    if options.start:
        session = {"task": options.start, "container": Container.start(options.start).id, "moves": []}
        print((TASKS / options.start / "instruction.md").read_text())
    else:
        session = yaml.safe_load(path.read_text())
    try:
        for entry in [] if options.start else yaml.safe_load(sys.stdin):
            take_turn(session, Move.model_validate(entry))
    finally:
        path.write_text(yaml.dump(session, Dumper=_Dumper, sort_keys=False, width=200))


if __name__ == "__main__":
    main()
