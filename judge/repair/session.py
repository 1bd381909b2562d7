"""The repairer's tools: it reads as an auditor does, edits a copy of the task, and calls the gate."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness_runners.base import Tool, ToolResult
from judge.common.files import decode
from judge.common.prompts import Prompts
from judge.common.text import clean, clip, one_line
from judge.hearing.evidence import Evidence, NoSuchEvidence
from judge.hearing.session import Faults, Session
from judge.hearing.tools import schemas
from judge.hearing.tools.execute import Commands
from judge.hearing.tools.read import read_lines
from judge.hearing.tools.schemas import fields, list_of, one_of, text
from judge.repair.patch_gate import PatchCheck, PatchGate
from judge.repair.task_copy import MOST_EDITED_BYTES, BadEdit, TaskCopy
from judge.runs.stored_repairs import Repair, RepairFinding

# Each refusal says a little about the work that is kept back.
MOST_HIDDEN_FAILURES = 3
_LONGEST_PATCH_SHOWN = 6000
_SUBMIT = fields(
    {"status": one_of(["repaired", "needs_owner", "nothing_to_repair", "repair_failed"]), "explanation": text(2000)},
    title=text(100),
    question=text(1000),
    addressed=list_of(text(100), 0, 200),
)
_OWN_TOOLS = {
    "edit": fields(
        {"path": text(500)},
        old=text(100_000),
        new=text(100_000, 0),
        content=text(500_000),
        from_container=text(1000),
        delete={"type": "boolean"},
        revert={"type": "boolean"},
    ),
    "gate": fields({}),
}


def repair_tools(prompts: Prompts) -> list[Tool]:
    *shared, submit = schemas.tools(prompts, "repair", _SUBMIT, ["untouched", "oracle"], several_trials=True)
    words = prompts.table("repair/tools.toml")
    own = [Tool(name, words[name]["tool"], schemas.described(it, words[name])) for name, it in _OWN_TOOLS.items()]
    return [*shared, *own, submit]


class RepairCommands(Commands):
    def file_in_terminal(self, path: str) -> bytes:
        entries = self._terminal.sandbox.get(path, max_bytes=MOST_EDITED_BYTES) if self._terminal else []
        if not entries or entries[0].kind != "file":
            raise NoSuchEvidence(f"The container has no file {path}. Write it with `run`, and give its absolute path.")
        return entries[0].data


class RepairSession(Session[Repair]):
    def __init__(
        self,
        evidence: Evidence,
        commands: RepairCommands,
        tools: Sequence[Tool],
        copy: TaskCopy,
        gate: PatchGate,
        findings: Sequence[RepairFinding],
    ) -> None:
        super().__init__(evidence, commands, tools, self._decide)
        self._copy, self._gate, self._findings = copy, gate, findings
        self._edits_at_start = dict(copy.edits)
        self._hidden_failures = 0
        self._take_file = commands.file_in_terminal

    def _dispatch(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        if name == "edit":
            return self._edit(**arguments)
        if name == "gate":
            return self._call_gate()
        if name == "verify":
            return self._verify_patched(arguments)
        if name == "read" and arguments["path"].startswith("patched/"):
            path = arguments.pop("path")
            return read_lines(path, clean(decode(self._existing(path.removeprefix("patched/")))), **arguments)
        return super()._dispatch(name, arguments)

    def _existing(self, name: str) -> bytes:
        if (data := self._copy.read(name)) is None:
            raise NoSuchEvidence(f"The patched task has no file {name}. Read `task` to list the original's files.")
        return data

    def _edit(self, path: str, **how: Any) -> ToolResult:
        name = path.removeprefix("patched/").removeprefix("task/")
        chosen = [way for way in ("old", "content", "from_container", "delete", "revert") if how.get(way)]
        if len(chosen) != 1 or ("new" in how and chosen != ["old"]):
            raise Faults(["give one of: `old` with `new`, `content`, `from_container`, `delete`, `revert`"])
        try:
            self._copy.write(name, self._new_content(name, how))
        except BadEdit as error:
            raise NoSuchEvidence(str(error)) from error
        only_this = TaskCopy(self._copy.original, {k: v for k, v in self._copy.edits.items() if k == name})
        diff = clip(clean(decode(only_this.patch())), _LONGEST_PATCH_SHOWN)
        return ToolResult(diff or f"{name} is as it was in the original.")

    def _new_content(self, name: str, how: Mapping[str, Any]) -> bytes | None:
        if how.get("delete"):
            self._existing(name)
            return None
        if how.get("revert"):
            return self._copy.read_original(name)
        if "from_container" in how:
            return self._take_file(how["from_container"])
        if "content" in how:
            return str(how["content"]).encode()
        data, old, new = self._existing(name), how["old"].encode(), how.get("new", "").encode()
        if b"\r\n" in data:  # `read` does not show carriage returns.
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        if data.count(old) != 1:
            raise BadEdit(f"`old` stands {data.count(old)} times in {name}. Quote a passage that stands once.")
        return data.replace(old, new)

    def _verify_patched(self, arguments: dict[str, Any]) -> ToolResult:
        if faults := self._gate.rule_faults(self._copy):
            raise NoSuchEvidence("\n".join(faults))
        original = self.commands.states
        with self._gate.gate.containers.task_states(self._gate.load(self._copy)) as patched:
            patched.prepare()
            self.commands.states = {"untouched": patched.untouched}
            if patched.oracle:
                self.commands.states = {"untouched": patched.untouched, "oracle": patched.oracle}
            try:
                return super()._dispatch("verify", arguments)
            finally:
                self.commands.states = original

    def _call_gate(self) -> ToolResult:
        found = self._gate.check(self._copy)
        lines = [f"- {one_line(fault, 700)}" for fault in found.faults]
        lines += [f"- {name} now passes. Nobody has read it: check that it should." for name in found.unread_flips]
        verdict = "The gate fails." if found.faults else "The part of the gate that you can see passes."
        edited = f"Edited: {', '.join(self._copy.edits) or 'nothing'}."
        return ToolResult(clean("\n".join([f"{verdict} {edited}", *lines])))

    def _decide(self, given: dict[str, Any]) -> Repair:
        decision = given["status"]
        repair = Repair(status="judged", decision=decision, explanation=given["explanation"])
        repair.title, repair.question = given.get("title", ""), given.get("question")
        repair.edits, repair.remains = self._edits_at_start, [finding.text for finding in self._findings]
        if decision == "needs_owner" and not repair.question:
            raise Faults(["question: say what only the owner can decide"])
        if decision in ("needs_owner", "repair_failed"):
            return repair
        if (decision == "repaired") != (self._copy.edits != self._edits_at_start):
            raise Faults(["status: `repaired` needs an edit, and `nothing_to_repair` needs every edit reverted"])
        if decision == "repaired" and not repair.title:
            raise Faults(["title: give one line for the pull request"])
        addressed = set(given.get("addressed", []))
        if unknown := addressed - {finding.id for finding in self._findings}:
            raise Faults([f"addressed: there is no finding {', '.join(sorted(unknown))}"])
        found = self._pass_whole_gate()
        repair.edits = dict(self._copy.edits)
        self._account(repair, found, addressed if decision == "repaired" else set())
        return repair

    def _pass_whole_gate(self) -> PatchCheck:
        if self._hidden_failures >= MOST_HIDDEN_FAILURES:
            raise Faults(["status: the unseen work has refused too many patches. Give needs_owner or repair_failed"])
        found = self._gate.check(self._copy)
        if found.faults:  # The part that is kept back is spoken of only once the rest passes.
            raise Faults([f"the gate fails: {one_line(fault, 700)}" for fault in found.faults])
        if found.hidden_faults:
            self._hidden_failures += 1
            left = MOST_HIDDEN_FAILURES - self._hidden_failures
            advice = f"Test the requirement, not the known cases. Tries left: {left}."
            raise Faults([*(f"the gate fails: {fault}" for fault in dict.fromkeys(found.hidden_faults)), advice])
        return found

    def _account(self, repair: Repair, found: PatchCheck, addressed: set[str]) -> None:
        """What is fixed follows from the gate. The repairer's word counts only where nothing can be run."""
        assert found.check is not None
        standing = {each.trial_id: each.status for each in found.check.submissions}
        still_found = {problem.id for problem in found.check.problems}
        repair.remains = []
        for finding in self._findings:
            status = standing.get(finding.work_id or "")
            if status == "fixed" or (finding.source == "probe" and finding.id not in still_found):
                repair.fixed.append(finding.text)
            elif status == "rerun_agents":
                repair.fixed.append(f"By a change that only a rerun of the agents can test: {finding.text}")
            elif finding.id in addressed and status in (None, "held"):
                repair.fixed.append(f"By the repairer's word, as no experiment shows it: {finding.text}")
            else:
                repair.remains.append(finding.text)
        for name in (*found.unread_flips, *found.hidden_unread_flips):
            repair.remains.append(f"{name} now passes, and nobody has read its work. Judge it.")
        hidden = sum(trial_id in self._gate.held_back for trial_id in standing)
        repair.gate = (
            f"The gold solution, doing nothing, the probes and {len(standing)} pieces of past work, "
            f"of which the repairer did not see {hidden}."
        )
