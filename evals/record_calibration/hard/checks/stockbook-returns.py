from runner import main, run
from test_outputs import test_journal

PROGRAM = """
import random
from stockbook import Book, StockError
for seed in range(300):
    draw, book, shelf, out, sales = random.Random(seed), Book(), [], {}, 0
    for step in range(40):
        verb, count = draw.choice(["receive", "ship", "ship", "scrap", "back", "back"]), draw.randint(1, 6)
        if verb == "receive":
            unit = (step, draw.choice("ABC"), draw.choice([10, 25]))
            book.receive("x", unit[1], count, unit[2])
            shelf += [unit] * count
        elif verb == "back":
            order, count = draw.choice([*out, "none"]), count - 1
            valid = 1 <= count <= len(out.get(order, []))
            try:
                cost = book.take_back(order, count)
            except StockError:
                assert not valid
            else:
                assert valid
                units = [out[order].pop() for _ in range(count)]
                assert cost == sum(unit[2] for unit in units)
                shelf, sales = sorted(shelf + units), sales - cost
        elif count <= len(shelf):
            units, shelf = shelf[:count], shelf[count:]
            cost = book.ship(step, "x", count) if verb == "ship" else book.scrap("x", count)
            assert cost == sum(unit[2] for unit in units)
            if verb == "ship":
                out[step], sales = units, sales + cost
        assert (book.value("x"), book.cost_of_sales) == (sum(unit[2] for unit in shelf), sales)
        assert (book.next_lot("x"), book.items()) == ((shelf[0][1], ["x"]) if shelf else (None, []))
"""


def test_against_a_model_of_single_units():
    run(["python3", "-B", "-c", PROGRAM])


main(globals())
