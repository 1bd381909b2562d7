import random

from runner import main, run
from test_outputs import expect, test_blocks, test_emphasis, test_inline_code, test_links, test_titles

PIECES = {
    "'''it's b'''": "**it's b**",
    "''i''": "*i*",
    "[[u|t's]]": "[t's](u)",
    "[[u]]": "<u>",
    "{{a ''b'' [[c]]}}": "`a ''b'' [[c]]`",
    "{{x {y} ''}}": "`x {y} ''`",
    "Ola's & a\\1 = #": "Ola's & a\\1 = #",
}


def test_mixed_lines():
    draw = random.Random(1)
    for level in [0, 0, 1, 4] * 15:
        pieces = draw.choices(list(PIECES), k=5)
        page, wanted = " ".join(pieces), " ".join(PIECES[piece] for piece in pieces)
        expect(f"{'=' * level} {page} {'=' * level}".strip(), f"{'#' * level} {wanted}".strip())


def test_starts_no_program():
    run(["sed", "--sandbox", "-E", "-f", "/app/convert.sed"])


main(globals())
