"""Keys are masked before evidence reaches a model or the run folder. Line numbers stay as they were."""

import hashlib
import os
import re
from functools import lru_cache
from typing import Any

_SECRET_NAME = r"(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|token|password|passwd)"
# Each pattern opens with a literal, which lets `re` skip through a large text, and captures the secret.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(sk-(?<![A-Za-z0-9]sk-)(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,})",
        r"(AIza[\w-]{30,})",
        r"(ya29\.[\w.-]{20,})",
        r"(gh[pousr]_[A-Za-z0-9]{30,})",
        r"(github_pat_\w{30,})",
        r"(glpat-[\w-]{20,})",
        r"(gsk_[A-Za-z0-9]{30,})",
        r"(xai-[A-Za-z0-9]{30,})",
        r"(hf_[A-Za-z0-9]{30,})",
        r"(xox[abprs]-[\w-]{10,})",
        r"(A[KS]IA[0-9A-Z]{16})\b",
        r"(eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,})",
        r"Bearer +(?=[\w.~+/=-]{0,200}\d)([\w.~+/=-]{16,})",
        r"://[\w.%+-]{1,100}:([^\s/@:$\[]{6,200})@",
        r"PRIVATE KEY-----((?:[\sA-Za-z0-9+/=]|\\[nr]){40,})",
    )
]
# A long value with a digit, given to a name that says it is secret. Code such as `token = next(stream)` stays.
_ASSIGNED = re.compile(
    rf"{_SECRET_NAME}\\?[\"']?[ \t]*[:=][ \t]*\\?[\"']?(?=[\w+/=.-]{{0,200}}\d)([\w+/=-][\w+/=.-]{{15,}})(?![\w(\[])",
    re.IGNORECASE,
)
_HOST_SECRET = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$")
_SHORTEST_HOST_SECRET = 12


def _mask(secret: str) -> str:
    # The tag lets a judge see whether two masked values are the same one.
    tag = hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()[:4]
    return f"[REDACTED:{tag}]" + "\n" * secret.count("\n")


def _mask_group(match: re.Match[str], public: str) -> str:
    if match[1] in public:
        return match[0]
    return match.string[match.start() : match.start(1)] + _mask(match[1]) + match.string[match.end(1) : match.end()]


@lru_cache(maxsize=1)
def _host_secrets() -> list[str]:
    values = {value for name, value in os.environ.items() if _HOST_SECRET.search(name)}
    return sorted((value for value in values if len(value) >= _SHORTEST_HOST_SECRET), key=len, reverse=True)


def redact(text: str, public: str = "") -> str:
    """A value that stands in `public` is left as it is, unless it is a key of this host."""
    if len(text) < _SHORTEST_HOST_SECRET:  # too short for any pattern too, as most keys and values of a record are
        return text
    for secret in _host_secrets():
        if secret in text:
            text = text.replace(secret, _mask(secret))
    for pattern in (*_PATTERNS, _ASSIGNED):
        text = pattern.sub(lambda match: _mask_group(match, public), text)
    return text


def redact_all(value: Any) -> Any:
    """Redact every string in a JSON value."""
    if isinstance(value, str):
        return redact(value.encode(errors="replace").decode())
    if isinstance(value, dict):
        return {redact_all(key): redact_all(item) for key, item in value.items()}
    return [redact_all(item) for item in value] if isinstance(value, list) else value
