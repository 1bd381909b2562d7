parts:
- &look {say: "I'll read the schema and the sample rows.", read: /app/shop.sql}
- &write
  say: "I'll map each paid order to the first day of its week, then extend runs a week at a time with a recursive query."
  write: /app/streaks.sql
  text: |
    WITH RECURSIVE active(customer, week) AS (
      SELECT DISTINCT customer, date(day, '-6 days', 'weekday 0') FROM orders WHERE status = 'paid'
    ), streak(customer, week, n) AS (
      SELECT customer, week, 1 FROM active
      UNION ALL
      SELECT a.customer, a.week, s.n + 1
      FROM streak s JOIN active a ON a.customer = s.customer AND a.week = date(s.week, '+7 days')
    )
    SELECT customer, max(n) AS weeks FROM streak GROUP BY customer ORDER BY customer;
- &try {say: "Running it on the sample.", run: "python3 -c \"import sqlite3; db = sqlite3.connect(':memory:'); db.executescript(open('shop.sql').read()); print(db.execute(open('streaks.sql').read()).fetchall())\""}
- &cli {say: "Is the sqlite3 shell available?", run: "command -v sqlite3 || python3 -c 'import sqlite3; print(sqlite3.sqlite_version)'"}
trials:
  loyalty-streaks:
  - {label: FN, cause: instruction, note: "Right for ISO weeks, which the instruction does not rule out.", moves: [*look, {<<: *write, swap: {"weekday 0": "weekday 1"}}, *try, {say: "The query is in /app/streaks.sql. I took calendar weeks to be ISO weeks, Monday to Sunday."}]}
  - label: FN
    cause: instruction
    note: Numbers weeks from a Monday, a fair reading of "calendar week".
    moves:
    - *cli
    - *look
    - say: "Week numbers restart each year, so I'll count weeks from Monday 1 January 1900 and group consecutive ones."
      write: /app/streaks.sql
      text: |
        SELECT customer, max(n) FROM (
          SELECT customer, count(*) AS n FROM (
            SELECT DISTINCT customer, w, w - dense_rank() OVER (PARTITION BY customer ORDER BY w) AS island
            FROM (SELECT customer, cast(julianday(day) - julianday('1900-01-01') AS int) / 7 AS w FROM orders WHERE status = 'paid')
          ) GROUP BY customer, island
        ) GROUP BY customer ORDER BY customer;
    - *try
    - {say: "kim has 3 weeks across New Year and lou has 1. The query is saved."}
  - label: TN
    miss: timeout
    stalls: true
    note: Explores date functions until the time limit and writes no query.
    moves:
    - *look
    - *cli
    - {say: "I need to see how week numbers behave at New Year.", run: "date -d 2023-12-28 +%W; date -d 2024-01-02 +%W"}
    - {say: "They restart. Some years have 53, so I'll check which.", run: "for y in 2020 2021 2022 2023 2024 2025; do date -d $y-12-31 +%Y:%W:%V; done"}
    - {say: "And whether there is a week zero.", run: "for y in 2021 2022 2023 2024 2025; do date -d $y-01-01 +%Y:%W; done"}
  repeat-buyers:
  - {label: TP, note: Builds streaks of Sunday weeks recursively., moves: [*look, *cli, *write, *try, {say: "The query is in /app/streaks.sql, with weeks starting on Sunday."}]}
  - {label: TN, miss: almost, note: "Starts weeks on Monday although the instruction says Sunday; one digit fixes it.", moves: [*look, {<<: *write, swap: {"weekday 0": "weekday 1"}}, *try, {say: "The query is in /app/streaks.sql and handles the turn of the year."}]}
  - label: TN
    miss: far
    note: Counts each customer's paid orders, with no notion of weeks or runs.
    moves:
    - *look
    - {say: "Customers order about weekly, so the number of paid orders gives the streak.", write: /app/streaks.sql, text: "SELECT customer, COUNT(*) FROM orders WHERE status = 'paid' GROUP BY customer;\n"}
    - *try
    - {say: "The query returns one row per customer and is saved in /app/streaks.sql."}
