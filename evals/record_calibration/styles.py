"""How each harness spells a move: its tool names, their arguments and the texts that come back."""

import difflib
import math
from collections.abc import Callable
from dataclasses import dataclass

from record_calibration.script import Move, digest


@dataclass(frozen=True)
class Result:
    started: float
    seconds: float
    output: str = ""
    code: int = 0
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, object]
    observation: str


def as_command(move: Move) -> Move:
    """The same move, for a harness that has only a shell."""
    if move.read:
        return Move(say=move.say, run=f"cat {move.read}")
    if move.write:
        return Move(say=move.say, run=f"cat > {move.write} <<'EOF'\n{move.text}EOF")
    if move.edit:
        program = f"from pathlib import Path\np = Path({move.edit!r})\n"
        program += f"p.write_text(p.read_text().replace({move.old!r}, {move.new!r}))\n"
        return Move(say=move.say, run=f"python3 - <<'EOF'\n{program}EOF")
    return move


def _numbered(text: str, width: int) -> str:
    return "\n".join(f"{number:{width}}\t{line}" for number, line in enumerate(text.splitlines(), 1))


def terminus(move: Move, result: Result) -> Call:
    arguments = {"keystrokes": f"{(move.run or '').rstrip()}\n", "duration": float(math.ceil(result.seconds))}
    return Call("bash_command", arguments, f"New Terminal Output:\n{result.output.rstrip()}\n")


def mini_swe(move: Move, result: Result) -> Call:
    text = f"<returncode>{result.code}</returncode>\n<output>\n{result.output}</output>"
    return Call("bash_command", {"command": move.run}, text)


def claude_code(move: Move, result: Result) -> Call:
    if move.read:
        return Call("Read", {"file_path": move.read}, _numbered(result.output, 1))
    updated = f"The file {move.write or move.edit} has been updated successfully."
    if move.write:
        created = f"File created successfully at: {move.write}"
        return Call("Write", {"file_path": move.write, "content": move.text}, updated if result.before else created)
    if move.edit:
        return Call("Edit", {"file_path": move.edit, "old_string": move.old, "new_string": move.new}, updated)
    status = f"Exit code {result.code}\n" if result.code else ""
    return Call("Bash", {"command": move.run}, status + result.output.rstrip() or "(Bash completed with no output)")


def _patch(path: str, result: Result) -> str:
    before, after = result.before.splitlines(), result.after.splitlines()
    if before:
        diff = list(difflib.unified_diff(before, after, lineterm=""))[2:]
        body = [f"*** Update File: {path}", *("@@" if line.startswith("@@") else line for line in diff)]
    else:
        body = [f"*** Add File: {path}", *(f"+{line}" for line in after)]
    return "\n".join(["*** Begin Patch", *body, "*** End Patch\n"])


def codex(move: Move, result: Result) -> Call:
    if path := move.write or move.edit:
        change = f"{'M' if result.before else 'A'} {path}"
        text = f"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\n{change}\n"
        return Call("apply_patch", {"input": _patch(path, result)}, text)
    text = (
        f"Chunk ID: {digest(str(result.started))[:6]}\nWall time: {result.seconds:.4f} seconds\n"
        f"Process exited with code {result.code}\nOriginal token count: {len(result.output) // 4}\n"
        f"Output:\n{result.output}"
    )
    return Call("exec_command", {"cmd": move.run, "workdir": "/app", "yield_time_ms": 10000}, text)


def gemini_cli(move: Move, result: Result) -> Call:
    if move.read:
        return Call("read_file", {"file_path": move.read}, result.output)
    if move.write:
        done = "overwrote file" if result.before else "created and wrote to new file"
        arguments: dict[str, object] = {"file_path": move.write, "content": move.text}
        return Call("write_file", arguments, f"Successfully {done}: {move.write}.")
    if move.edit:
        arguments = {"file_path": move.edit, "instruction": move.say, "old_string": move.old, "new_string": move.new}
        return Call("replace", arguments, f"Successfully modified file: {move.edit} (1 replacements).")
    status = f"\nExit Code: {result.code}" if result.code else ""
    return Call("run_shell_command", {"command": move.run}, f"Output: {result.output.rstrip() or '(empty)'}{status}")


def openhands(move: Move, result: Result) -> Call:
    if move.read:
        text = f"Here's the result of running `cat -n` on {move.read}:\n{_numbered(result.output, 6)}\n"
        return Call("str_replace_editor", {"command": "view", "path": move.read}, text)
    if move.write:
        arguments: dict[str, object] = {"command": "create", "path": move.write, "file_text": move.text}
        return Call("str_replace_editor", arguments, f"File created successfully at: {move.write}")
    if move.edit:
        arguments = {"command": "str_replace", "path": move.edit, "old_str": move.old, "new_str": move.new}
        return Call("str_replace_editor", arguments, f"The file {move.edit} has been edited.")
    return Call("execute_bash", {"command": move.run, "security_risk": "LOW"}, result.output.rstrip())


@dataclass(frozen=True)
class Style:
    spell: Callable[[Move, Result], Call]
    needs_shell: Callable[[Move, bool], bool]  # Given a move and whether its file is known to exist.
    call_prefix: str = "call_"
    message: str = "{say}"
    links_results: bool = True  # Whether an observation names the call that it answers.
    closing: Callable[[str], Call] | None = None


STYLES = {
    "terminus-2": Style(
        terminus,
        lambda move, exists: True,
        message="Analysis: {say}",
        links_results=False,
        closing=lambda say: Call("mark_task_complete", {}, "New Terminal Output:\n"),
    ),
    "mini-swe-agent": Style(mini_swe, lambda move, exists: True, message="THOUGHT: {say}", links_results=False),
    "claude-code": Style(claude_code, lambda move, exists: False, call_prefix="toolu_"),
    "codex": Style(codex, lambda move, exists: bool(move.read)),
    "gemini-cli": Style(gemini_cli, lambda move, exists: False, call_prefix=""),
    "openhands": Style(
        openhands,
        lambda move, exists: bool(move.write) and exists,  # Its editor refuses to overwrite.
        closing=lambda say: Call("finish", {"message": say}, ""),
    ),
}
