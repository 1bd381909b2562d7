from dataclasses import dataclass


@dataclass
class Lot:
    name: str  # the supplier's own reference, which need not be unique
    quantity: int
    unit_cost: int


def draw(queue, quantity):
    """Take units from the front of the queue, and return their cost."""
    cost = 0
    while quantity:
        lot = queue[0]
        taken = min(quantity, lot.quantity)
        lot.quantity -= taken
        quantity -= taken
        cost += taken * lot.unit_cost
        if not lot.quantity:
            queue.pop(0)
    return cost
