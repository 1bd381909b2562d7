"""Quotes that would match almost any file, and so support nothing."""

import re

_COMMON_MODULES = r"(?:os|sys|re|json|csv|math|time|typing|pathlib|subprocess|unittest|pytest|collections|__future__)"
_BOILERPLATE = re.compile(
    rf"""\#!.*|/(?:usr/)?bin/(?:env\ )?(?:bash|sh|python3?)|set\ -\w+(?:\ -?\w+)*|exit\ [01]
    |import\ {_COMMON_MODULES}|from\ {_COMMON_MODULES}\ import\ .*|if\ __name__\ ==.*|(?:def\ )?main\(\).*
    |WORKDIR\ \S+|cd\ /app|\[[\w.]+\]|\[call\ \w+\]|"\w+":\ ?(?:[{{\[]|null,?)?|=+\ test\ session\ starts\ =+""",
    re.VERBOSE,
)
_COMMON_WORD = re.compile(
    "a|an|the|and|or|of|to|in|is|it|for|with|that|this|be|as|on|not|if|then|else|elif|fi|do|done|esac|end|try|except"
    "|finally|pass|return|def|import|from|echo|print|assert|self|none|null|command",
    re.IGNORECASE,
)


def is_vacuous(quote: str) -> bool:
    lines = (" ".join(line.split()) for line in quote.splitlines())
    words = [word for line in lines if not _BOILERPLATE.fullmatch(line) for word in re.findall(r"[^\W_]+", line)]
    return all(_COMMON_WORD.fullmatch(word) for word in words)
