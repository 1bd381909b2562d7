#!/bin/bash
set -e
cd /app/stockbook
sed -i '/^def draw/,$d' lots.py
cat >> lots.py <<'EOF'
def draw(queue, quantity, units=None):
    """Take units from the front of the queue, and return their cost. `units` gets the lot of each."""
    cost = 0
    for lot in queue:
        taken = min(quantity, lot.quantity)
        lot.quantity -= taken
        quantity -= taken
        cost += taken * lot.unit_cost
        if units is not None:
            units += [lot] * taken
    return cost
EOF
sed -i -e 's/_orders = set()/_orders = {}/' -e '/_orders.add/d' \
    -e '0,/draw(self._lots\[item\], quantity)/s//draw(self._lots[item], quantity, self._orders.setdefault(order, []))/' \
    -e 's/ if queue)/ if any(lot.quantity for lot in queue))/' \
    -e 's/return self._lots\[item\]\[0\].*/return next((lot.name for lot in self._lots[item] if lot.quantity), None)/' book.py
cat >> book.py <<'EOF'

    def take_back(self, order, quantity):
        units = self._orders.get(order, [])
        if not 1 <= quantity <= len(units):
            raise StockError(f"cannot take back {quantity} of {order}")
        cost = 0
        for _ in range(quantity):
            lot = units.pop()
            lot.quantity += 1
            cost += lot.unit_cost
        self.cost_of_sales -= cost
        return cost
EOF
sed -i 's/^    "scrap".*/&\n    "return": (Book.take_back, (str, int)),/' journal.py
