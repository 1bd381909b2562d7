import csv
import json
from pathlib import Path

tariff = json.loads(Path("/app/tariff.json").read_text())
totals = {}
with Path("/app/parcels.csv").open() as file:
    for row in csv.DictReader(file):
        zone = tariff["zones"][row["zone"]]
        volume = int(row["length_cm"]) * int(row["width_cm"]) * int(row["height_cm"])
        units = max(-(-int(row["grams"]) // 500), -(-volume * 2 // tariff["cm3_per_kg"]))
        totals[row["client"]] = totals.get(row["client"], 0) + zone["first"] + (units - 1) * zone["further"]
Path("/app/invoices.json").write_text(json.dumps(totals))
