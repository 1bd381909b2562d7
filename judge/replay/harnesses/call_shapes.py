"""What one call of an unknown tool most likely did, from its name, its arguments' names and their values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from judge.records.trajectory.model import Call
from judge.replay.harnesses.arguments import decoded
from judge.replay.harnesses.command_mappings import KeystrokesMapping, PythonMapping, ShellMapping
from judge.replay.harnesses.file_mappings import EditMapping, EditorMapping, PatchMapping, PathMapping, WriteMapping
from judge.replay.harnesses.mapping_base import ToolMapping
from judge.replay.harnesses.mappings import PlainMapping


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Patterns for a whole name, once it is in lower case with its words joined by underscores.
_COMMAND = r"(?:\w+_)?(?:command|cmd|cmdline)s?(?:_line|_text|_string)?|argv|bash|shell"
_PATH = r"(?:(?:target|abs|absolute|relative|output|dest)_)?(?:file|path|file_?path|file_?name)|dest|destination|target"
_FOLDER = r"cwd|dir|directory|dir_path|folder|work(?:ing)?_?dir(?:ectory)?"
_CONTENT = r"(?:\w+_)?(?:contents?|text|body|data|code)"
_OLD = r"(?:old|original|search|find|before)(?:_\w+)?|target_content"
_NEW = r"(?:new|replacement|after)(?:_\w+)?|replace(?:_with|_text|_string|_str)?"
_REMARK = r"description|explanation|reason|reasoning|thought|title|summary|justification|instruction|purpose"
_VERB = r"action|mode|op|operation|type|command"
# Words within a tool's name.
_READS = _words(
    "read view open cat show get list ls glob grep find search query fetch tree stat info inspect lookup think thinking"
    " finish done complete submit answer final ask question wait sleep"
)
_NOTES = _words("todo todos todowrite plan memory skill")
_WRITES = _words("write create save put append add overwrite upload store make new")
_CHANGES = _WRITES | _words("edit replace patch insert delete remove move rename set update run exec execute kill")
_EDITOR_VERBS = ("view", "create", "str_replace", "insert", "undo_edit")
_EDITOR_ARGUMENTS = _words("command path view_range insert_line insert_text new_str")
_SHELL_TEXT = re.compile(
    r"\s*(?:\w+=\S+ +)*(?:\.?/\S+ +-|\./\S+|(?:sudo|cd|ls|pwd|cat|echo|printf|grep|rg|sed|awk|head|tail|wc|mkdir"
    r"|cp|mv|rm|touch|chmod|export|source|python3?|pip3?|pytest|node|npm|git|gcc|cargo|bash|sh|curl|apt-get)(?: |$))"
)
_PATH_TEXT = re.compile(r"[\w.~+-]*(?:/[\w.@+-]+)+|[\w-]+\.[A-Za-z]\w{0,5}")
_PATCH_TEXT = re.compile(r"\A\s*\*\*\* Begin Patch|\A(?:diff [^\n]*\n(?:[^\n]*\n){0,4})?--- [^\n]*\n\+\+\+ [^\n]*\n@@ ")
_DEEPEST = 4


@dataclass(frozen=True)
class _Argument:
    where: str  # as a mapping names it
    name: str
    value: Any


def likely_mapping(call: Call) -> ToolMapping | None:
    """A guess that the names of the tool or of its arguments support."""
    shape = _Shape(call)
    for guess in (shape.editor, shape.patch, shape.keystrokes, shape.python, shape.edit, shape.write, shape.shell):
        if mapping := guess():
            return mapping
    return shape.path_change() or shape.no_change()


def possible_mapping(call: Call) -> ToolMapping | None:
    """A guess from the values alone, which is kept only if the replay is the better for it."""
    texts = _Shape(call).texts
    paths = [each for each in texts if _PATH_TEXT.fullmatch(each.value)]
    others = [each.where for each in texts if each not in paths[:1]]
    if paths and len(others) == 1:
        return WriteMapping(action="write", path=paths[0].where, content=others[0])
    if paths and len(others) == 2:
        return EditMapping(action="edit", path=paths[0].where, old=others[0], new=others[1])
    if len(texts) == 1 and not paths:
        return ShellMapping(action="shell", command=texts[0].where)
    return None


class _Shape:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.arguments = list(_arguments_in(call.arguments, "", 0))
        self.texts = [it for it in self.arguments if isinstance(it.value, str) and not re.fullmatch(_REMARK, it.name)]
        # A tool that does several things names the one that it is to do in an argument.
        verbs = [it for it in self.texts if re.fullmatch(_VERB, it.name) and re.fullmatch(r"[a-z_]{2,20}", it.value)]
        self.when: dict[str, Any] = {it.where: it.value for it in verbs if it.name != "command" or self._text(_PATH)}
        self.words = set("_".join([_plain(call.name), *self.when.values()]).split("_"))

    def editor(self) -> ToolMapping | None:
        arguments = self.call.arguments
        is_editor = arguments.get("command") in _EDITOR_VERBS and "path" in arguments
        has_its_names = arguments.keys() <= _EDITOR_ARGUMENTS or arguments.keys() & {"file_text", "old_str"}
        return EditorMapping(action="editor") if is_editor and has_its_names else None

    def patch(self) -> ToolMapping | None:
        patch = next((each for each in self.texts if _PATCH_TEXT.match(each.value)), None)
        is_saved = self._text(_PATH) and self.words & _WRITES
        return PatchMapping(action="patch", patch=patch.where) if patch and not is_saved else None

    def keystrokes(self) -> ToolMapping | None:
        keys = self._text(r"keys|key_?strokes")
        if keys is None:
            return None
        seconds = self._named(r"duration(?:_sec\w*)?|seconds|wait(?:_sec\w*)?")
        return KeystrokesMapping(action="keystrokes", keys=keys, seconds=seconds or "duration")

    def python(self) -> ToolMapping | None:
        code = self._text(r"code|source|script|cell")
        is_python = self.words & {"python", "ipython", "py", "jupyter"}
        return PythonMapping(action="python", code=code) if code and is_python else None

    def edit(self) -> ToolMapping | None:
        path, old, new = self._text(_PATH), self._text(_OLD), self._text(_NEW)
        if not (path and old and new):
            return None
        every = self._named(r"(?:replace_)?all|allow_multiple|global")
        return EditMapping(action="edit", path=path, old=old, new=new, all=every, match="loose")

    def write(self) -> ToolMapping | None:
        path, content = self._text(_PATH), self._text(_CONTENT)
        places_text = self._named(r"\w*line\w*|offset|position") or self.words & {"insert", "replace"}
        if not (path and content) or places_text or (self.words & _READS and not self.words & _WRITES):
            return None
        if content.count("[]") > path.count("[]"):  # Several pieces of text for one file are not its content.
            return None
        if "append" in self.words:
            return WriteMapping(action="append", when=self.when, path=path, content=content)
        if any(each.name == "append" and each.value is True for each in self.arguments):
            return WriteMapping(action="append", when={str(self._named("append")): True}, path=path, content=content)
        return WriteMapping(action="write", when=self.when, path=path, content=content)

    def shell(self) -> ToolMapping | None:
        command = self._named(_COMMAND)
        if command in self.when:
            return None
        if command is None and not (self.words & (_READS | _NOTES) and not self.words & _CHANGES):
            is_shell = self.words & {"bash", "shell", "sh", "terminal"} and len(self.texts) == 1 and not self.when
            is_free = [each for each in self.texts if not re.fullmatch(r"\w*id", each.name)]
            command = next((each.where for each in is_free if is_shell or _SHELL_TEXT.match(each.value)), None)
        if command is None:
            return None
        background = self._named(r"(?:is_|run_in_)?background")
        return ShellMapping(action="shell", command=command, cwd=self._text(_FOLDER), background=background)

    def path_change(self) -> ToolMapping | None:
        paths = [each.where for each in self.texts if _PATH_TEXT.fullmatch(each.value)]
        if len(paths) == 1 and self.words & {"delete", "remove", "rm"} and len(self.texts) == 1 + len(self.when):
            return PathMapping(action="delete", when=self.when, path=paths[0])
        source = self._text(r"(?:old|source|src|from)(?:_\w+)?")
        if len(paths) == 2 and source in paths and self.words & {"move", "rename", "mv"}:
            return PathMapping(action="move", when=self.when, path=source, to=paths[1 - paths.index(source)])
        return None

    def no_change(self) -> ToolMapping | None:
        if self.words & _NOTES or (self.words & _READS and not self.words & _CHANGES):
            by_name = set(_plain(self.call.name).split("_")) & (_READS | _NOTES)
            return PlainMapping(action="ignore", when={} if by_name else self.when)
        return None

    def _named(self, pattern: str) -> str | None:
        return next((each.where for each in self.arguments if re.fullmatch(pattern, each.name)), None)

    def _text(self, pattern: str) -> str | None:
        return next((each.where for each in self.texts if re.fullmatch(pattern, each.name)), None)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower())


def _arguments_in(members: dict[str, Any], prefix: str, depth: int) -> Iterator[_Argument]:
    """Every value that is not a container. The first item of a list stands for them all."""
    for key, given in members.items():
        name, where = _plain(key), prefix + key
        is_text = re.fullmatch("|".join([_CONTENT, _OLD, _NEW]), name)
        value = decoded(given) if name.endswith("s") and not is_text else given
        if isinstance(value, list) and value and not _is_argv(name, value):
            value, where = value[0], f"{where}[]"
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from _arguments_in(value, f"{where}.", depth + 1)
        elif value is not None:
            yield _Argument(where, name, value)


def _is_argv(name: str, items: list[Any]) -> bool:
    is_one_command = re.fullmatch(_COMMAND, name) and not name.endswith("s")
    return bool(is_one_command) and isinstance(items[0], str) and " " not in items[0]
