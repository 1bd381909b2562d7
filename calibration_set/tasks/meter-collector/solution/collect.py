import json
from urllib.request import urlopen


def consumption(site):
    latest, cursor = {}, 0
    while cursor is not None:
        with urlopen(f"http://feed:8080/{site}?cursor={cursor}", timeout=5) as response:
            page = json.load(response)
        for reading in page["readings"]:
            key = reading["meter"], reading["hour"]
            if key not in latest or reading["revision"] > latest[key]["revision"]:
                latest[key] = reading
        cursor = page["next"]
    totals = {}
    for reading in latest.values():
        totals[reading["meter"]] = totals.get(reading["meter"], 0) + reading["wh"]
    return totals
