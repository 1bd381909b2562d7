import csv
import json
from pathlib import Path

with Path("/app/calls.csv").open() as file:
    rows = list(csv.DictReader(file))
final = {}
for row in sorted(rows, key=lambda row: int(row["attempt"])):
    final[row["request"]] = row
samples = {}
for row in final.values():
    if int(row["status"]) < 500:
        samples.setdefault(row["route"], []).append(int(row["millis"]))
result = {route: sorted(values)[-(-len(values) * 9 // 10) - 1] for route, values in samples.items()}
Path("/app/p90.json").write_text(json.dumps(result))
