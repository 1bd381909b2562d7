#!/bin/bash
cat > /app/report.sql <<'EOF'
SELECT CASE WHEN upper(country) IN ('GB', 'IE') THEN 'Isles'
            WHEN upper(country) IN ('DK', 'FI', 'NO', 'SE') THEN 'Nordic'
            WHEN upper(country) IN ('AT', 'CH', 'DE') THEN 'Central' ELSE 'Export' END AS region,
       substr(placed, 1, 7) AS month,
       sum((SELECT coalesce(sum(quantity * unit_pence), 0) FROM lines WHERE order_id = orders.id)
         - (SELECT coalesce(sum(pence), 0) FROM refunds WHERE order_id = orders.id)) AS net_pence
FROM orders JOIN customers ON customers.id = orders.customer
WHERE status IN ('paid', 'shipped')
GROUP BY 1, 2 ORDER BY 1, 2;
EOF
