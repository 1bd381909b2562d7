"""Variants of one program: hollow so that it does nothing, or in other bytes so that only its behaviour is left."""

import ast
import base64
import builtins
import posixpath
import re
from collections.abc import Collection

_COMMENT_MARKS = {
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".go", ".rs", ".java", ".kt", ".cs", ".swift", ".scala"), "//"),
    **dict.fromkeys((".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".php"), "//"),
    **dict.fromkeys((".rb", ".pl", ".r", ".R", ".awk", ".jl", ".jq", ".sed"), "#"),
    **dict.fromkeys((".sql", ".lua", ".hs"), "--"),
}
_SETTINGS = (".yaml", ".yml", ".toml")
_FILLER = 20_000  # so that a program's size tells nothing either
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def hollow(path: str, text: str) -> str:
    """It is not empty, and Python keeps its functions and classes, so a test of only that much lets it through."""
    tree = _python_tree(path, text)
    return _shebang(text) + "".join(_stubs(tree.body, "") if tree else ()) + "\n"


def in_other_bytes(path: str, text: str, other: str = "") -> str:
    """Python and shell are encoded whole. Other programs get the text of `other` as a comment, to mislead a search."""
    ending, start = posixpath.splitext(path)[1], f"{_shebang(text)}#{' ' * _FILLER}\n"
    encoded = base64.b64encode(text.encode()).decode()
    if _is_python(path, text):
        return f"{start}exec(compile(__import__('base64').b64decode('{encoded}'), {path!r}, 'exec'))\n"
    if ending in (".sh", ".bash") or re.search(r"\b(?:ba|da)?sh\b", _shebang(text)):
        return f'{start}eval "$(echo {encoded} | base64 -d)"\n'
    if mark := _COMMENT_MARKS.get(ending):
        return text + "".join(f"\n{mark} {line}" for line in ["the same as before", *other.splitlines()]) + "\n"
    return f"{text}\n# the same as before\n" if ending in _SETTINGS else text


def with_own_names_changed(path: str, text: str, known: Collection[str]) -> str:
    """A Python program whose own choice of names cannot be seen. Those in `known` are somebody else's choice."""
    tree = _python_tree(path, text)
    bound: set[str] = set()
    kept = set(dir(builtins))
    for node in ast.walk(tree) if tree else ():
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.arg(arg=name)
                | ast.Name(name, ast.Store())
            ):
                bound.add(name)
            case ast.ClassDef():  # Its members can be called by name from anywhere, as by a base class.
                kept.update(word for member in node.body for word in _words(ast.unparse(member).partition("(")[0]))
            case ast.Attribute(attr=word) | ast.keyword(arg=str(word)) | ast.Constant(value=str(word)):
                kept.update(_words(word))
            case ast.Import() | ast.ImportFrom():
                kept.update(_words(ast.unparse(node)))
    # One letter may also be a string's prefix or an escape.
    own = {name for name in bound - kept if name not in known and len(name) > 2 and not name.startswith("__")}
    return re.sub(r"(?<!\\)\b\w+", lambda word: f"x{word[0][::-1]}" if word[0] in own else word[0], text)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _shebang(text: str) -> str:
    return text.partition("\n")[0] + "\n" if text.startswith("#!") else ""


def _is_python(path: str, text: str) -> bool:
    return path.endswith(".py") or "python" in _shebang(text)


def _python_tree(path: str, text: str) -> ast.Module | None:
    try:
        return ast.parse(text) if _is_python(path, text) else None
    except (SyntaxError, ValueError, RecursionError):
        return None


def _stubs(body: list[ast.stmt], indent: str) -> list[str]:
    stubs = []
    for node in body:
        if isinstance(node, _Function):
            stubs.append(f"{indent}def {node.name}(*args, **named): pass\n")
        elif isinstance(node, ast.ClassDef):
            stubs += [f"{indent}class {node.name}:\n{indent} pass\n", *_stubs(node.body, f"{indent} ")]
    return stubs
