"""Signs that code will download something. The proxy costs a second container, so it is joined only then.

A false sign costs that container. A missed one is made up for when the code says that it lacks the network.
"""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from judge.common.files import decode, read_bytes

_MANAGERS = (
    r"apt|apt-get|aptitude|apk|dnf|microdnf|yum|pip[\d.]*|uv|poetry|pdm|conda|mamba|micromamba|pixi|npm|pnpm|yarn|bun"
    r"|gem|bundle|composer|cargo|rustup|go|opam|cabal|stack|dotnet|playwright"
)
_VERBS = "install|add|update|upgrade|source|build-dep|i|ci|sync|run|get|mod|download|fetch|build|test|create|venv|tool"
_GAP = r"""[\s"',\\]{1,40}"""  # between the words of a command, or of a list of them
_SIGN = re.compile(
    rf"\b(?:{_MANAGERS})(?:{_GAP}-[\w=:-]{{1,60}}){{0,8}}{_GAP}(?:{_VERBS})\b"
    r"|\b(?:uvx|npx|pipx|cpanm|mvnw?|gradlew?|install\.packages|from_pretrained|load_dataset|\w{1,20}_download)\b"
    r"|\bhttps?://(?!127\.|0\.0\.0\.0)[\w:@-]{1,200}\.\w"
)
_COMMENT = re.compile(r"^[ \t]*(?:#|//).*", re.MULTILINE)
_DATA = {".csv", ".html", ".json", ".jsonl", ".log", ".md", ".svg", ".tsv", ".txt", ".xml"}
_MOST_FILES, _MAX_FILE_BYTES = 500, 2**19


def shows_download(code: str) -> bool:
    return bool(_SIGN.search(_COMMENT.sub("", code)))


def files_show_download(files: Iterable[Path]) -> bool:
    code = (path for path in files if path.suffix not in _DATA and path.stat().st_size <= _MAX_FILE_BYTES)
    return any(shows_download(decode(read_bytes(path))) for path in islice(code, _MOST_FILES))
