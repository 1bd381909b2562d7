"""What differs between two honest runs of the same command."""

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,500}(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff]")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT)?"
_LISTING = re.compile(
    rf"([-dlcbps])[-rwxsStT]{{9}}[.+@]? +\d+ +\S+ +\S+ +(\S+) +(?:{_MONTH} +\d+ +[\d:]+|\d{{4}}-\d\d-\d\d [\d:.]+) (.*)"
)
_RULES = [
    (re.compile(pattern), mask)
    for pattern, mask in [
        (r"^(?:/usr)?(?:/bin/)?-?(?:ba|da)?sh: (?:(?:eval|-c): |line \d+: |\d+: )*", "sh: "),
        (r"command not found$", "not found"),
        (r"^total [\d.]+[KMG]?$|^\[\d+\][+-]? +(?:\d+$|Done|Exit|Terminated|Killed).*", ""),
        (r"^[ ~^]+$", ""),  # only some Python versions underline a traceback
        (r'^(\s*File "[^"]*/lib/python[^"]*", line )\d+', r"\1"),
        (r"^(?:real|user|sys)\s+[\dm.]+s?$", "<time>"),
        (rf"(?:\b\w{{3}},? )?(?:{_MONTH} +\d+|\d+[ /]{_MONTH}[ /]\d{{4}})[ :]{_CLOCK}(?: \d{{4}})?", "<time>"),
        (rf"(?:\b\d{{4}}[-/]\d\d[-/]\d\d[T ]|\b){_CLOCK}", "<time>"),
        (r"(?<![\w.])\d+(?:\.\d+)?(?:e-\d+)? ?(?:[mµun]?s|secs?|seconds?|it/s|[kKMG]i?B/s)\b", "<time>"),
        (r"(?i)\b((?:elapsed|took|duration|runtime|time taken)[ a-z_]{0,12}[:=]? *)[\d.]+", r"\1<time>"),
        (r"(?i)\b(p[gp]?id\W{0,3}|process )\d+", r"\1<pid>"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]{9,16}\b", "<id>"),
        (r"^(?:main|(?=\d*[a-f])[0-9a-f]{12}|<id>)$|(?<=^Linux ).*", "<host>"),
        (r"(?<=\w@)[\w.<>-]+(?=:[~/])", "<host>"),
        (r"^(commit |\[[\w/-]+ (?:\(root-commit\) )?)[0-9a-f]{7,40}\b", r"\1<id>"),
        (r"/tmp/(?:tmp[\w.]{6,}|pytest-of-\w+/pytest-\d+)", "<temporary>"),
        (
            r"(?<![\d.])\d+\.\d+\.\d+(?![\d.]*\d)(?:[-+~]?[a-z][\w.]*)?|(?<=[Pp]ython)3\.\d+|(?<=cpython-)3\d+",
            "<version>",
        ),
        (r"(\d\.\d{10})\d+", r"\1"),  # the last digits depend on the processor and on the order of a sum
    ]
]
_LONGEST_MASKED_LINE = 2000


def plain_lines(output: str) -> list[str]:
    """The lines that a person would have seen. A line that was overwritten in place counts once for each state."""
    return _CONTROL.sub("", _ESCAPE.sub("", output)).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def without_noise(line: str) -> str:
    line = line.strip()
    if listed := _LISTING.fullmatch(line):
        kind, size, name = listed.groups()
        line = f"{kind} {size if kind == '-' else ''} {name}"
    if len(line) <= _LONGEST_MASKED_LINE:
        for pattern, mask in _RULES:
            line = pattern.sub(mask, line)
    return line


def squeezed(text: str) -> str:
    return "".join(text.split())
