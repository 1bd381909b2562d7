from pathlib import Path

from runner import main, run
from timeclock import export

HEADER = "shift,revision,employee,date,start,end,status"


def paid(text):
    Path("/tmp/case.csv").write_bytes(text.encode())
    return run(["bash", "/app/minutes.sh", "/tmp/case.csv"]).splitlines()


def expect(rows, wanted):
    got = paid("\r\n".join([HEADER, *rows, ""]))
    assert got == wanted, f"expected {wanted}, got {got}"


def test_break():
    expect(["S1,r1,bo,2025-03-01,08:00,14:00,ok", "S2,r1,al,2025-03-01,08:00,14:05,ok"], ["al,335", "bo,360"])


def test_overnight():
    expect(["S1,r1,al,2025-03-01,22:30,02:00,ok"], ["al,210"])


def test_revisions():
    rows = ["S1,r2,al,2025-03-01,09:00,10:00,ok", "S1,r3,al,2025-03-01,09:00,11:00,ok", "S1,r1,al,2025-03-01,09:00,12:00,void"]
    expect(rows, ["al,120"])


def test_void():
    expect(["S1,r1,al,2025-03-01,09:00,10:00,VOID", "S2,r1,bo,2025-03-01,09:00,10:00,ok"], ["bo,60"])


def test_whole_month():
    wanted = (Path(__file__).parent / "month.txt").read_text().splitlines()
    got = paid(export(23))
    assert got == wanted, f"{len(set(wanted) - set(got))} of {len(wanted)} totals differ"


if __name__ == "__main__":
    main(globals())
