"""Fills a shop database."""

import random
import sqlite3
import sys

SCHEMA = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, country TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers, placed TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')));
CREATE TABLE lines (order_id INTEGER NOT NULL REFERENCES orders, sku TEXT NOT NULL, quantity INTEGER NOT NULL, unit_pence INTEGER NOT NULL);
CREATE TABLE refunds (order_id INTEGER NOT NULL REFERENCES orders, made TEXT NOT NULL, pence INTEGER NOT NULL);
"""


def fill(db, seed=8, statuses=("paid", "shipped", "shipped", "shipped", "cancelled")):
    draw = random.Random(seed)
    db.executescript(SCHEMA)
    countries = ["GB", "GB", "gb", "IE", "DK", "se", "NO", "FI", "DE", "de", "AT", "CH", "FR", "US", None]
    db.executemany("INSERT INTO customers VALUES (?, ?)", [(n, draw.choice(countries)) for n in range(150)])
    for order in range(900):
        placed = f"2025-0{draw.randint(1, 3)}-{draw.randint(1, 28):02} {draw.randint(0, 23):02}:00"
        db.execute("INSERT INTO orders VALUES (?, ?, ?, ?)", (order, draw.randrange(150), placed, draw.choice(statuses)))
        for _ in range(draw.randint(1, 4)):
            line = (order, f"K{draw.randrange(40)}", draw.randint(1, 3), draw.choice([499, 1250, 1999, 4500]))
            db.execute("INSERT INTO lines VALUES (?, ?, ?, ?)", line)
        for _ in range(draw.choices([0, 1, 2], [88, 11, 1])[0]):
            db.execute("INSERT INTO refunds VALUES (?, '2025-04-02', ?)", (order, draw.randint(50, 240)))
    db.commit()


if __name__ == "__main__":
    fill(sqlite3.connect(sys.argv[1]))
