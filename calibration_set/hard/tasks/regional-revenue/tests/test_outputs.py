import sqlite3
from collections import Counter
from pathlib import Path

from runner import main
from shop import fill

REGIONS = dict.fromkeys(["GB", "IE"], "Isles") | dict.fromkeys(["DK", "FI", "NO", "SE"], "Nordic")
REGIONS |= dict.fromkeys(["AT", "CH", "DE"], "Central")


def database(*choices):
    db = sqlite3.connect(":memory:")
    fill(db, *choices)
    db.execute("PRAGMA query_only = ON")
    return db


def report(db):
    return db.execute(Path("/app/report.sql").read_text())


def expected(db):
    worth, totals, countries = Counter(), Counter(), dict(db.execute("SELECT * FROM customers"))
    for order, _, quantity, price in db.execute("SELECT * FROM lines"):
        worth[order] += quantity * price
    for order, _, pence in db.execute("SELECT * FROM refunds"):
        worth[order] -= pence
    for order, customer, placed, status in db.execute("SELECT * FROM orders"):
        if status in ("paid", "shipped"):
            totals[REGIONS.get((countries[customer] or "").upper(), "Export"), placed[:7]] += worth[order]
    return [(*key, total) for key, total in sorted(totals.items())]


def test_columns():
    assert [column[0] for column in report(database()).description] == ["region", "month", "net_pence"]


def test_rows_and_order():
    db = database()
    assert [row[:2] for row in report(db)] == [row[:2] for row in expected(db)]


def test_totals():
    db = database()
    for got, wanted in zip(report(db), expected(db), strict=True):
        assert got == wanted, f"expected {wanted}, got {got}"


if __name__ == "__main__":
    main(globals())
