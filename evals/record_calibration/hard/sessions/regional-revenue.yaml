task: regional-revenue
moves:
- say: Starting with the files and the schema.
  run: ls -l; cat regions.md; sqlite3 shop.db .schema
  saw: |
    total 100
    -rw-r--r-- 1 agent agent   252 Dec 26 11:17 regions.md
    -rw-r--r-- 1 agent agent 94208 Dec 26 11:18 shop.db
    # Sales regions

    | Region | Countries |
    |---|---|
    | Isles | GB, IE |
    | Nordic | DK, FI, NO, SE |
    | Central | AT, CH, DE |
    | Export | Any other, or none on record |

    The web shop stores country codes in upper case, and the telephone desk in lower case.
    bash: line 1: sqlite3: command not found
- say: There is no sqlite3 shell, so I'll make a small one.
  write: /tmp/q.py
  text: |
    import sqlite3, sys
    db = sqlite3.connect("file:/app/shop.db?mode=ro", uri=True)
    for row in db.execute(sys.argv[1] if sys.argv[1:] else sys.stdin.read()):
        print(*row, sep=",")
  saw: ''
- run: python3 /tmp/q.py 'select sql from sqlite_master'
  saw: |
    CREATE TABLE customers (id INTEGER PRIMARY KEY, country TEXT)
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers, placed TEXT NOT NULL,
        status TEXT NOT NULL CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')))
    CREATE TABLE lines (order_id INTEGER NOT NULL REFERENCES orders, sku TEXT NOT NULL, quantity INTEGER NOT NULL, unit_pence INTEGER NOT NULL)
    CREATE TABLE refunds (order_id INTEGER NOT NULL REFERENCES orders, made TEXT NOT NULL, pence INTEGER NOT NULL)
- run: python3 /tmp/q.py 'select status, count(*) from orders group by 1'; python3 /tmp/q.py 'select quote(country), count(*) from customers group by 1' | paste -sd' '
  saw: |
    cancelled,163
    paid,182
    shipped,555
    'AT',8 'CH',10 'DE',11 'DK',10 'FI',11 'FR',6 'GB',20 'IE',14 'NO',13 'US',9 'de',8 'gb',10 'se',8 NULL,12
- say: Is there an earlier query to follow for style?
  run: find / -xdev \( -name '*.sql' -o -name '*.csv' -o -name '*.db' \) -not -path '/proc/*' 2>/dev/null
  saw: |
    /var/spool/outbox/finance.csv
    /app/shop.db
- say: No earlier query. Checking the shape of the data before joining.
  run: python3 /tmp/q.py 'select min(placed), max(placed) from orders'; python3 /tmp/q.py 'select n, count(*) from (select count(*) n from refunds group by order_id) group by 1'; python3 /tmp/q.py 'select
    count(*) from orders where id not in (select order_id from lines)'
  saw: |
    2025-01-01 02:00,2025-03-28 16:00
    1,99
    2,4
    0
- say: A first draft.
  write: /app/report.sql
  text: |
    WITH regions (country, region) AS (
        VALUES ('GB', 'Isles'), ('IE', 'Isles'), ('DK', 'Nordic'), ('FI', 'Nordic'), ('NO', 'Nordic'), ('SE', 'Nordic'),
               ('AT', 'Central'), ('CH', 'Central'), ('DE', 'Central')
    )
    SELECT coalesce(g.region, 'Export') AS region,
           strftime('%Y-%m', o.placed) AS month,
           coalesce(sum(l.quantity * l.unit_pence), 0) - coalesce(sum(r.pence), 0) AS net_pence
    FROM orders o
    LEFT JOIN customers c ON c.id = o.customer
    LEFT JOIN regions g ON g.country = upper(c.country)
    LEFT JOIN lines l ON l.order_id = o.id
    LEFT JOIN refunds r ON r.order_id = o.id
    WHERE o.status IN ('paid', 'shipped')
    GROUP BY region, month
    ORDER BY region, month;
  saw: ''
- run: python3 /tmp/q.py < report.sql
  saw: |
    Central,2025-01,586032
    Central,2025-02,585783
    Central,2025-03,562333
    Export,2025-01,484766
    Export,2025-02,412042
    Export,2025-03,420469
    Isles,2025-01,838649
    Isles,2025-02,476211
    Isles,2025-03,678580
    Nordic,2025-01,742159
    Nordic,2025-02,645100
    Nordic,2025-03,768874
- say: Reconciling the grand total without any join.
  write: /tmp/total.sh
  text: |
    counted="(select id from orders where status in ('paid', 'shipped'))"
    python3 /tmp/q.py "select (select sum(quantity * unit_pence) from lines where order_id in $counted) - (select sum(pence) from refunds where order_id in $counted)"
    python3 /tmp/q.py < /app/report.sql | awk -F, '{t += $3} END {print t, "in", NR, "rows"}'
  saw: ''
- run: bash /tmp/total.sh
  saw: |
    7194965
    7200998 in 12 rows
- say: They disagree by 6033. Joining lines and refunds together repeats both. How many orders does that touch?
  run: python3 /tmp/q.py 'select count(*) from (select order_id from lines join refunds using (order_id) group by 1 having count(*) > 1)'
  saw: |
    76
- say: Each side has to be added up before the join.
  edit: /app/report.sql
  old: |-
    LEFT JOIN lines l ON l.order_id = o.id
    LEFT JOIN refunds r ON
  new: |-
    LEFT JOIN (SELECT order_id, sum(quantity * unit_pence) AS pence FROM lines GROUP BY order_id) l ON l.order_id = o.id
    LEFT JOIN (SELECT order_id, sum(pence) AS pence FROM refunds GROUP BY order_id) r ON
  saw: ''
- run: bash /tmp/total.sh 2>&1 | tail -3
  saw: |2
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    sqlite3.OperationalError: no such column: l.quantity
     in 0 rows
- say: The outer sum still names the old columns.
  edit: /app/report.sql
  old: sum(l.quantity * l.unit_pence)
  new: sum(l.pence)
  saw: ''
- run: bash /tmp/total.sh; python3 /tmp/q.py < report.sql
  saw: |
    7194965
    7194965 in 12 rows
    Central,2025-01,575566
    Central,2025-02,586780
    Central,2025-03,563163
    Export,2025-01,486491
    Export,2025-02,413110
    Export,2025-03,421536
    Isles,2025-01,829700
    Isles,2025-02,477852
    Isles,2025-03,680069
    Nordic,2025-01,743047
    Nordic,2025-02,646740
    Nordic,2025-03,770911
- say: '`GROUP BY region` may mean the column g.region and not my alias. That groups alike, but NULL would sort first. Making it explicit.'
  edit: /app/report.sql
  old: |-
    GROUP BY region, month
    ORDER BY region, month;
  new: |-
    GROUP BY 1, 2
    ORDER BY 1, 2;
  saw: ''
- run: bash /tmp/total.sh; python3 /tmp/q.py < report.sql | cut -d, -f1 | uniq -c; ls
  saw: |
    7194965
    7194965 in 12 rows
          3 Central
          3 Export
          3 Isles
          3 Nordic
    regions.md
    report.sql
    shop.db
- say: /app/report.sql gives net revenue by region and month. Lines and refunds are added up for each order before the join, and the total reconciles with the raw tables.
