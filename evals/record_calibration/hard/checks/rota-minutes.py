from collections import Counter

from runner import main
from test_outputs import paid, test_break, test_overnight, test_revisions, test_void
from timeclock import export


def test_against_totals_worked_out_in_python():
    for seed in range(20, 26):
        rows = sorted((line.split(",") for line in export(seed).split()[1:]), key=lambda row: int(row[1][1:]))
        totals = Counter()
        for _, _, name, _, start, end, status in {row[0]: row for row in rows}.values():
            span = ((int(end[:2]) - int(start[:2])) * 60 + int(end[3:]) - int(start[3:])) % 1440
            if status.lower() != "void":
                totals[name] += span - 30 * (span > 360)
        assert paid(export(seed)) == [f"{name},{total}" for name, total in sorted(totals.items())]


main(globals())
