task: stockbook-returns
moves:
- say: Looking at the project first.
  run: git log --oneline && git ls-files | xargs wc -l
  saw: |
    6ed7d4f Release 0.4
       1 .gitignore
       0 checks/__init__.py
      23 checks/test_book.py
       8 examples/march.journal
       4 stockbook/__init__.py
       9 stockbook/__main__.py
      49 stockbook/book.py
       8 stockbook/errors.py
      24 stockbook/journal.py
      22 stockbook/lots.py
     148 total
- read: /app/stockbook/book.py
  saw: |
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
- read: /app/stockbook/lots.py
  saw: |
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
- run: cat stockbook/journal.py stockbook/__main__.py examples/march.journal
  saw: |
    from stockbook.book import Book
    from stockbook.errors import JournalError, StockError

    VERBS = {
        "receive": (Book.receive, (str, str, int, int)),
        "ship": (Book.ship, (str, str, int)),
        "scrap": (Book.scrap, (str, int)),
    }


    def load(text):
        book = Book()
        for number, line in enumerate(text.splitlines(), 1):
            words = line.partition("#")[0].split()
            if not words:
                continue
            if words[0] not in VERBS:
                raise JournalError(number, f"unknown verb {words[0]}")
            action, kinds = VERBS[words[0]]
            try:
                action(book, *(kind(word) for kind, word in zip(kinds, words[1:], strict=True)))
            except (ValueError, StockError) as error:
                raise JournalError(number, error) from error
        return book
    import sys
    from pathlib import Path

    from stockbook.journal import load

    book = load(Path(sys.argv[1]).read_text())
    for item in book.items():
        print(f"{item:10}{book.on_hand(item):6}{book.value(item) / 100:10.2f}  next: {book.next_lot(item)}")
    print(f"cost of sales {book.cost_of_sales / 100:.2f}, written off {book.written_off / 100:.2f}")
    receive bolt W-7 10 100
    receive bolt K-2 10 130   # second supplier
    receive bolt A-9 5 90
    receive nut N-1 4 20
    ship o1 bolt 14
    ship o2 nut 4
    scrap bolt 1
    ship o3 bolt 7
- say: Do the tests pass as things stand?
  run: python3 -m pytest -q
  saw: |
    /usr/local/bin/python3: No module named pytest
- say: The task did say unittest.
  run: python3 -m unittest 2>&1 | tail -1; python3 -m stockbook examples/march.journal
  saw: |
    OK
    bolt           3      2.70  next: A-9
    cost of sales 24.30, written off 1.30
- say: A shipment has to remember which lots it drew on, so `draw` should return the pieces.
  write: /app/stockbook/lots.py
  text: |
    from bisect import insort
    from dataclasses import dataclass


    @dataclass
    class Lot:
        name: str  # the supplier's own reference, which need not be unique
        quantity: int
        unit_cost: int
        arrival: int = 0


    def draw(queue, quantity):
        """Take units from the front of the queue, and return (lot, units) pairs."""
        pieces = []
        while quantity:
            lot = queue[0]
            taken = min(quantity, lot.quantity)
            lot.quantity -= taken
            quantity -= taken
            pieces.append((lot, taken))
            if not lot.quantity:
                queue.pop(0)
        return pieces


    def cost_of(pieces):
        return sum(lot.unit_cost * units for lot, units in pieces)


    def put_back(queue, lot, units):
        if not lot.quantity:
            insort(queue, lot, key=lambda each: each.arrival)
        lot.quantity += units
  saw: ''
- say: Now the book.
  edit: /app/stockbook/book.py
  old: import Lot, draw
  new: import Lot, cost_of, draw, put_back
  saw: ''
- edit: /app/stockbook/book.py
  old: |2
            self._orders = set()
  new: |2
            self._orders = {}
  saw: ''
- edit: /app/stockbook/book.py
  old: Lot(lot, quantity, unit_cost))
  new: Lot(lot, quantity, unit_cost, len(self._lots[item])))
  saw: ''
- edit: /app/stockbook/book.py
  old: |2
            cost = draw(self._lots[item], quantity)
            self._orders.add(order)
  new: |2
            pieces = draw(self._lots[item], quantity)
            cost = cost_of(pieces)
            self._orders[order] = (item, pieces)
  saw: ''
- edit: /app/stockbook/book.py
  old: '    def scrap(self'
  new: |2-
        def take_back(self, order, quantity):
            if order not in self._orders:
                raise StockError(f"{order} was never shipped")
            item, pieces = self._orders[order]
            out = sum(units for _, units in pieces)
            if not 1 <= quantity <= out:
                raise StockError(f"cannot take back {quantity} of {order}: {out} with the customer")
            cost = 0
            while quantity:
                lot, units = pieces.pop()
                back = min(units, quantity)
                if back < units:
                    pieces.append((lot, units - back))
                put_back(self._lots[item], lot, back)
                cost += back * lot.unit_cost
                quantity -= back
            self.cost_of_sales -= cost
            return cost

        def scrap(self
  saw: ''
- edit: /app/stockbook/journal.py
  old: '    "scrap"'
  new: |2-
        "return": (Book.take_back, (str, int)),
        "scrap"
  saw: ''
- run: python3 -m unittest 2>&1 | grep -v '^Ran' | tail -22
  saw: |
    .E...
    ======================================================================
    ERROR: test_next_lot (checks.test_book.BookTest.test_next_lot)
    ----------------------------------------------------------------------
    Traceback (most recent call last):
      File "/app/checks/test_book.py", line 17, in test_next_lot
        self.assertEqual(load(START + "scrap bolt 10").next_lot("bolt"), "K")
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      File "/app/stockbook/journal.py", line 22, in load
        action(book, *(kind(word) for kind, word in zip(kinds, words[1:], strict=True)))
      File "/app/stockbook/book.py", line 51, in scrap
        self.written_off += cost
    TypeError: unsupported operand type(s) for +=: 'int' and 'list'

    ----------------------------------------------------------------------

    FAILED (errors=1)
- say: I forgot that scrap uses draw too.
  edit: /app/stockbook/book.py
  old: cost = draw(self._lots[item], quantity)
  new: cost = cost_of(draw(self._lots[item], quantity))
  saw: ''
- say: Now returns, on the example.
  run: python3 -m unittest 2>&1 | tail -1; { cat examples/march.journal; echo 'return o1 6'; echo 'return o2 1'; } > /tmp/a.journal; python3 -m stockbook /tmp/a.journal
  saw: |
    OK
    bolt           9      9.90  next: W-7
    nut            1      0.20  next: N-1
    cost of sales 16.90, written off 1.30
- say: What if a lot arrives after earlier ones were used up?
  run: printf 'receive x A 1 10\nreceive x B 1 20\nship o1 x 1\nship o2 x 1\nreceive x C 1 30\nreturn o2 1\n' > /tmp/b.journal; python3 -m stockbook /tmp/b.journal
  saw: |
    x              2      0.50  next: C
    cost of sales 0.10, written off 0.00
- say: B should be next, not C. The length of the queue is no arrival number, since used-up lots leave it. It needs a counter.
  edit: /app/stockbook/book.py
  old: unit_cost, len(self._lots[item])))
  new: unit_cost, next(self._arrivals)))
  saw: ''
- run: sed -i -e '1a from itertools import count' -e 's/^        self._orders = {}/&\n        self._arrivals = count()/' stockbook/book.py; python3 -m stockbook /tmp/b.journal
  saw: |
    x              2      0.50  next: B
    cost of sales 0.10, written off 0.00
- say: Adding tests.
  write: /app/checks/test_returns.py
  text: |
    import unittest

    from stockbook import StockError
    from stockbook.journal import load

    SHIPPED = "receive bolt W 10 100\nreceive bolt K 10 130\nship o1 bolt 12\n"


    class ReturnTest(unittest.TestCase):
        def test_last_shipped_first(self):
            book = load(SHIPPED)
            self.assertEqual(book.take_back("o1", 3), 360)
            self.assertEqual((book.next_lot("bolt"), book.cost_of_sales), ("W", 900))

        def test_refusals(self):
            book = load(SHIPPED + "return o1 10")
            for order, quantity in [("o2", 1), ("o1", 0), ("o1", 3)]:
                self.assertRaises(StockError, book.take_back, order, quantity)
            self.assertEqual(book.on_hand("bolt"), 18)
  saw: ''
- run: python3 -m unittest 2>&1 | tail -1; git status -s
  saw: |
    OK
     M stockbook/book.py
     M stockbook/journal.py
     M stockbook/lots.py
    ?? checks/test_returns.py
- say: Book.take_back and the journal's return verb are in. Units go back to their own lots, last shipped first, and a used-up lot regains its place. The old and new tests pass.
