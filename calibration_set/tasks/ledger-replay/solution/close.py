import csv
import json
from pathlib import Path

balances = json.loads(Path("/app/opening.json").read_text())
with Path("/app/transfers.csv").open() as file:
    transfers = sorted(csv.DictReader(file), key=lambda row: int(row["sequence"]))
seen, refused = set(), {}
for row in transfers:
    if row["id"] in seen:
        continue
    seen.add(row["id"])
    shortfall = int(row["cents"]) - balances[row["payer"]]
    if shortfall > 0:
        refused[row["id"]] = shortfall
    else:
        balances[row["payer"]] -= int(row["cents"])
        balances[row["payee"]] += int(row["cents"])
Path("/app/closing.json").write_text(json.dumps(balances))
Path("/app/refused.json").write_text(json.dumps(refused))
