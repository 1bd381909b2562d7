import csv
import json
from pathlib import Path

from runner import main

PARCELS = {row["id"]: row for row in csv.DictReader((Path(__file__).parent / "parcels.csv").open())}


def plan():
    return json.loads(Path("/app/plan.json").read_text())


def test_every_parcel_once():
    assert sorted(parcel for van in plan() for parcel in van) == sorted(PARCELS)


def test_number_of_vans():
    assert len([van for van in plan() if van]) <= 14


def test_loads():
    for number, van in enumerate(plan(), 1):
        load = 0
        for parcel in van:
            load += float(PARCELS[parcel]["kg"])
        assert load <= 250, f"van {number} is overloaded"


def test_food_and_chemicals():
    for number, van in enumerate(plan(), 1):
        assert not {"food", "chemical"} <= {PARCELS[parcel]["kind"] for parcel in van}, f"van {number} has both"


def test_consignments():
    places = {}
    for number, van in enumerate(plan(), 1):
        for parcel in van:
            name = PARCELS[parcel]["consignment"] or parcel
            assert places.setdefault(name, number) == number, f"{name} is split"


if __name__ == "__main__":
    main(globals())
