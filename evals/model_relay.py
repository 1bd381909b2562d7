"""Stand in for the model behind the built-in loop, to find what trips one.

    python -m evals.model_relay FOLDER

It serves Anthropic's Messages API on loopback and prints the variables that point Rehear at it. Request N is written
to FOLDER/N.request.txt: all of it at the start of a conversation, and later only what is new. Answer by moving a file
to FOLDER/N.reply.json that holds a list of calls, each as [name, arguments]. Run Rehear with `-n 1`.
"""

import argparse
import itertools
import json
import threading
import time
from pathlib import Path

from tests.support.model_servers import Conversation, ModelServer, Turn


class Relay:
    def __init__(self, folder: Path) -> None:
        self.server = ModelServer("anthropic", self._answer)
        self._folder, self._numbers = folder, itertools.count(1)
        self._results_shown = self._notes_shown = 0

    def _answer(self, seen: Conversation) -> Turn:
        number = next(self._numbers)
        partial = self._folder / "partial"
        partial.write_text(self._new_text(seen), encoding="utf-8")
        partial.replace(self._folder / f"{number}.request.txt")
        reply = self._folder / f"{number}.reply.json"
        while not reply.exists():
            time.sleep(0.2)
        return Turn(calls=tuple((name, arguments) for name, arguments in json.loads(reply.read_bytes())))

    def _new_text(self, seen: Conversation) -> str:
        parts = []
        if not seen.turn:
            self._results_shown = self._notes_shown = 0
            parts.append(f"=== system\n{seen.system}")
            for tool in self.server.requests[-1].body["tools"]:
                parts.append(f"=== tool {tool['name']}\n{tool['description']}\n{json.dumps(tool['input_schema'])}")
        parts += [f"=== result of {result.name}\n{result.text}" for result in seen.results[self._results_shown :]]
        parts += [f"=== user\n{text}" for text in seen.user[self._notes_shown :]]
        self._results_shown, self._notes_shown = len(seen.results), len(seen.user)
        return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="A folder that does not exist yet.")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True)
    with Relay(folder).server as server:
        variables = " ".join(f"{name}={value}" for name, value in server.env.items())
        print(f"export {variables}  # then give -m {server.model}", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
