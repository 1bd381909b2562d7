"""Making evidence fit for a prompt: clean, bounded, and plainly marked as data."""

import re

from judge.common.redaction import redact

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,300}\x07|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
# Overcounts the tokens of prose and code, and about matches them on hashes and on scripts other than Latin.
_TOKEN = re.compile(rb" ?[a-z]{1,4}| ?[A-Z][a-z]{0,2}|\d{1,2}| {1,8}|[\s\S]")
_COMPLAINT = re.compile(
    r"^(?:E {3}.*|(?:FAIL(?:ED)?|ERROR|not ok|--- FAIL)\b.*|[\w.]*(?:Error|Exception): .*)", re.MULTILINE
)


def clean(text: str) -> str:
    """The form in which all evidence is shown, and in which quotes are matched."""
    return redact(_ESCAPES.sub("", text))


def clip(text: str, limit: int) -> str:
    """Keep the start and the end."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit:,} characters left out ...]\n{text[-(limit - limit // 2) :]}"


def one_line(text: str, limit: int) -> str:
    line = " ".join(clean(text[: limit * 4 + 1000]).split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def estimate_tokens(text: str) -> int:
    return sum(1 for _ in _TOKEN.finditer(text.encode(errors="replace")))


def fit(text: str, tokens: int) -> str:
    """Clip to about this many tokens."""
    limit = tokens * 5
    while limit > 40 and estimate_tokens(clip(text, limit)) > tokens:
        limit = limit * 7 // 8
    return clip(text, limit)


def excerpt_of_output(output: str, tokens: int) -> str:
    """A long log starts with its set-up and ends with a tally, so its complaints get half of the room."""
    ends = fit(output, tokens)
    complaints = dict.fromkeys(line[:300] for line in _COMPLAINT.findall(output))
    if all(line in ends for line in complaints):
        return ends
    picked = fit("\n".join(complaints), tokens // 2)
    return f"{fit(output, tokens // 2)}\n[Its lines that complain:]\n{picked}"


def fence(text: str) -> str:
    """Wrap in a tag that the text cannot close."""
    safe = re.sub(r"<(?=\s*/?\s*evidence)", "&lt;", text.strip("\n"), flags=re.IGNORECASE)
    return f"<evidence>\n{safe}\n</evidence>"
