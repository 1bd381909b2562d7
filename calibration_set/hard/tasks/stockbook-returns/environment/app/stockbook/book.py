from collections import defaultdict

from stockbook.errors import StockError
from stockbook.lots import Lot, draw


class Book:
    def __init__(self):
        self._lots = defaultdict(list)
        self._orders = set()
        self.cost_of_sales = 0
        self.written_off = 0

    def receive(self, item, lot, quantity, unit_cost):
        if quantity < 1 or unit_cost < 0:
            raise StockError(f"cannot receive {quantity} at {unit_cost}")
        self._lots[item].append(Lot(lot, quantity, unit_cost))

    def ship(self, order, item, quantity):
        if order in self._orders:
            raise StockError(f"{order} has been shipped already")
        self._require(item, quantity)
        cost = draw(self._lots[item], quantity)
        self._orders.add(order)
        self.cost_of_sales += cost
        return cost

    def scrap(self, item, quantity):
        self._require(item, quantity)
        cost = draw(self._lots[item], quantity)
        self.written_off += cost
        return cost

    def items(self):
        return sorted(item for item, queue in self._lots.items() if queue)

    def on_hand(self, item):
        return sum(lot.quantity for lot in self._lots[item])

    def value(self, item):
        return sum(lot.quantity * lot.unit_cost for lot in self._lots[item])

    def next_lot(self, item):
        """The name of the lot that the next shipment starts with."""
        return self._lots[item][0].name if self._lots[item] else None

    def _require(self, item, quantity):
        if not 1 <= quantity <= self.on_hand(item):
            raise StockError(f"cannot take {quantity} of {item}: {self.on_hand(item)} on hand")
