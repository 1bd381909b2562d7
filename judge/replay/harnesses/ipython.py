"""IPython's additions to Python, rewritten so that a plain interpreter runs them."""

import ast
import re

from judge.replay.harnesses.base import CannotTranslate

_SPECIAL = re.compile(r"^([ \t]*)(!|%\w+)[ \t]*(.*)$", re.MULTILINE)
_DISPLAY_ONLY = {"%matplotlib", "%load_ext", "%autoreload", "%pwd", "%ls", "%config"}


def plain_python(cell: str) -> str:
    first, _, body = cell.lstrip("\n").partition("\n")
    match first.split():
        case ["%%bash" | "%%sh" as shell]:
            return f"_ = __import__('subprocess').run({shell[2:]!r}, input={body.encode()!r})"
        case ["%%writefile", *options, path] if options in ([], ["-a"]):
            content = body if body.endswith("\n") else f"{body}\n"
            return f"with open({path!r}, {'a' if options else 'w'!r}, encoding='utf-8') as _: _.write({content!r})"
        case ["%%time" | "%%capture"]:
            return plain_python(body)
        case [magic, *_] if magic.startswith("%%"):
            raise CannotTranslate(f"the cell magic {magic} needs IPython")
    return cell if _is_python(cell) else _SPECIAL.sub(lambda line: line[1] + _statement(line[2], line[3]), cell)


def _is_python(cell: str) -> bool:
    try:
        ast.parse(cell)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _statement(magic: str, rest: str) -> str:
    if magic in ("!", "%pip"):
        command = rest if magic == "!" else f"python3 -m pip {rest}"
        if re.search(r"(?<!\$)\{[A-Za-z_][\w.]*\}", command):
            return f"_ = __import__('os').system({command!r}.format(**{{**globals(), **locals()}}))"
        return f"_ = __import__('os').system({command!r})"
    if magic == "%cd":
        return f"__import__('os').chdir({rest.strip()!r}); print(__import__('os').getcwd())"
    if magic == "%time":
        return rest
    if magic in _DISPLAY_ONLY:
        return "pass"
    raise CannotTranslate(f"the magic {magic} needs IPython")
