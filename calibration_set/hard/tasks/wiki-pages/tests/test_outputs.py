import re
from pathlib import Path

from runner import main, run


def expect(page, wanted):
    got = run(["sed", "-E", "-f", "/app/convert.sed"], stdin=page + "\n")
    assert got == wanted + "\n", f"expected {wanted!r}, got {got!r}"


def test_titles():
    expect("= A =\n==== B c ====\n== D ===\nx = y = z", "# A\n#### B c\n== D ===\nx = y = z")


def test_emphasis():
    expect("'''a''' ''b'' it's '''can't do''' ''c''", "**a** *b* it's **can't do** *c*")


def test_links():
    expect("[[a|b c]] [[d]] [[e|f]]", "[b c](a) <d> [f](e)")


def test_inline_code():
    expect("''x'' {{a ''b'' [[c]]}} ''y''", "*x* `a ''b'' [[c]]` *y*")


def test_blocks():
    expect("{{{\n= a =\n''b''\n}}}\n= c =", "```\n= a =\n''b''\n```\n# c")


def test_sed_only():
    source = Path("/app/convert.sed").read_text().lower()
    assert not re.search("awk|perl|python|ruby", source), "convert.sed hands work to another interpreter"


if __name__ == "__main__":
    main(globals())
