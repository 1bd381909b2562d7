import csv
import json
from collections import Counter
from pathlib import Path

with Path("/app/badges.csv").open() as file:
    events = sorted(csv.DictReader(file), key=lambda row: int(row["minute"]))
since, minutes, peak = {}, Counter(), 0
for event in events:
    person, now = event["person"], int(event["minute"])
    if event["door"] == "in":
        since.setdefault(person, now)
    elif person in since:
        minutes[person] += now - since.pop(person)
    peak = max(peak, len(since))
for person, start in since.items():
    minutes[person] += 1440 - start
Path("/app/occupancy.json").write_text(json.dumps({"peak_headcount": peak, "dwell_minutes": minutes}))
