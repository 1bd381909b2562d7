WITH weeks AS (
    SELECT DISTINCT customer, CAST(julianday(day, '+1 day', 'weekday 0') AS INTEGER) / 7 AS week
    FROM orders WHERE status = 'paid'
), runs AS (
    SELECT customer, week - ROW_NUMBER() OVER (PARTITION BY customer ORDER BY week) AS run FROM weeks
), lengths AS (
    SELECT customer, COUNT(*) AS weeks FROM runs GROUP BY customer, run
)
SELECT customer, MAX(weeks) FROM lengths GROUP BY customer ORDER BY customer;
