#!/bin/bash
python3 - <<'EOF'
import csv
import json
import random

groups = {}
for row in csv.DictReader(open("/app/parcels.csv")):
    groups.setdefault(row["consignment"] or row["id"], []).append(row)
draw = random.Random(0)
while True:
    vans = []
    for group in sorted(groups.values(), key=lambda rows: -sum(float(row["kg"]) for row in rows) * draw.uniform(0.6, 1.4)):
        for van in vans:
            rows = van + group
            if sum(float(row["kg"]) for row in rows) < 249.995 and not {"food", "chemical"} <= {row["kind"] for row in rows}:
                van += group
                break
        else:
            vans.append(list(group))
    if len(vans) <= 14:
        break
json.dump([[row["id"] for row in van] for van in vans], open("/app/plan.json", "w"))
EOF
