"""File actions. They go through the agent's own shell, so its permissions hold and a file keeps its owner and mode."""

from collections import defaultdict

from judge.replay.actions import Edit, FileAction, Insert, Patch, Read, Seen, Undo, Write
from judge.replay.compare.command_output import compare
from judge.replay.play.agent_account import AgentAccount, path_word, printf_of
from judge.replay.play.edits import EditFailed, edited, inserted
from judge.replay.play.patches import parse_patch, patched
from judge.replay.play.playback import AGREED, Comparison
from sandbox.base import SandboxError

MAX_EDITED_BYTES = 64 * 2**20


class FileTools:
    def __init__(self, place: AgentAccount) -> None:
        self._place = place
        self._before: dict[str, list[str]] = defaultdict(list)

    def apply(self, action: FileAction) -> Comparison | None:
        """Applying a change to existing text shows that the text was as recorded; a plain write shows nothing."""
        try:
            return self._apply(action)
        except EditFailed as failure:
            return Comparison(str(failure), hard=True)

    def _apply(self, action: FileAction) -> Comparison | None:
        if isinstance(action, Patch):
            return self._patch(action)
        word = path_word(action.path)
        match action:
            case Read():
                return self._look(word, action.shown)
            case Write():
                self._run(_writing(word, action.content, ">>" if action.append else ">"))
                return None
            case Undo():
                if not self._before[word]:
                    raise EditFailed(f"there is no edit of {action.path} to undo")
                self._run(_writing(word, self._before[word].pop()))
                return None
            case Edit() | Insert():
                creates = isinstance(action, Edit) and not any(each.old for each in action.replacements[:1])
                before = "" if creates else self._read(word)
                after = edited(before, action) if isinstance(action, Edit) else inserted(before, action)
                self._run(_writing(word, after))
                self._before[word] = [*self._before[word][-9:], before]
                return None if creates else AGREED

    def _look(self, word: str, shown: str) -> Comparison | None:
        result = self._place.exec(f"cat {word}")
        if result.exit_code != 0 and "Is a directory" not in result.output:
            raise EditFailed(result.output.strip()[-300:])
        if result.exit_code != 0 or result.truncated:
            return None
        comparison = compare(Seen(shown, partial=True), result.output)
        if comparison and comparison.difference:
            # An error that stands in a file's text is not one that the replay met.
            return Comparison(f"{word}: {comparison.difference}", lines=comparison.lines, printed=result.output)
        return comparison

    def _patch(self, patch: Patch) -> Comparison | None:
        """Nothing is written unless every hunk fits."""
        files = parse_patch(patch.text)
        texts: dict[str, str] = {}
        commands = []
        for file in files:
            source, target = path_word(file.path, patch.cwd), path_word(file.moved_to or file.path, patch.cwd)
            if file.kind != "Delete":
                before = "" if file.kind == "Add" else texts[source] if source in texts else self._read(source)
                texts[target] = patched(before, file)
                commands.append(_writing(target, texts[target]))
            if file.kind == "Delete" or source != target:
                commands.append(f"rm {source}")
        self._run(" && ".join(commands) or ":")
        return AGREED if any(file.kind != "Add" for file in files) else None

    def _read(self, word: str) -> str:
        result = self._place.exec(f"cat {word}")
        if result.exit_code != 0:
            raise EditFailed(result.output.strip()[-300:])
        if not result.truncated and "\ufffd" not in result.output:
            return result.output
        # A command's output is bounded and decoded, so such a file has to be fetched to keep every byte.
        path = self._run(f"readlink -f {word}").removesuffix("\n")
        try:
            entries = self._place.sandbox.get(path, max_bytes=MAX_EDITED_BYTES)
        except SandboxError as error:
            raise EditFailed(f"{path} could not be read for editing: {error}") from error
        if not entries:
            raise EditFailed(f"{path} could not be read for editing")
        return entries[0].data.decode(errors="surrogateescape")

    def _run(self, script: str) -> str:
        result = self._place.exec(script)
        if result.exit_code != 0:
            raise EditFailed(f"a file could not be changed: {result.output.strip()[-300:]}")
        return result.output


def _writing(word: str, text: str, redirect: str = ">") -> str:
    return f'{{ file={word}; mkdir -p "${{file%/*}}/" && {printf_of(text)} {redirect}"$file"; }}'
