from decimal import Decimal

from runner import main
from test_outputs import PARCELS, plan, test_consignments, test_every_parcel_once, test_food_and_chemicals, test_number_of_vans


def test_exact_loads():
    assert all(sum(Decimal(PARCELS[parcel]["kg"]) for parcel in van) <= 250 for van in plan())


main(globals())
