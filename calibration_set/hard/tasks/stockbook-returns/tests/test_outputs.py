import json

from runner import main, run

START = """
import json
from stockbook import StockError
from stockbook.journal import load
book = load("receive bolt P 6 200\\nreceive bolt D 4 250\\nreceive bolt M 8 180\\n")
def stock(): return [lot.quantity for lot in book._lots["bolt"]]
def refused(*given):
    try: book.take_back(*given)
    except StockError: return True
    return False
"""


def expect(steps, wanted):
    got = json.loads(run(["python3", "-B", "-c", f"{START}\nprint(json.dumps([{steps}]))"]))
    assert got == wanted, f"expected {wanted}, got {got}"


def test_within_one_lot():
    expect("book.ship('a', 'bolt', 5), book.take_back('a', 2), stock()", [1000, 400, [3, 4, 8]])


def test_last_shipped_first():
    expect("book.ship('a', 'bolt', 12), book.take_back('a', 3), stock()", [2560, 610, [0, 1, 8]])


def test_in_parts():
    expect("book.ship('a', 'bolt', 8), book.take_back('a', 1), book.take_back('a', 7), stock()", [1700, 250, 1450, [6, 4, 8]])


def test_refusals():
    expect("book.ship('a', 'bolt', 7), refused('b', 1), refused('a', 0), refused('a', 8), stock()", [1450, True, True, True, [0, 3, 8]])


def test_cost_of_sales():
    expect("book.ship('a', 'bolt', 7), book.take_back('a', 2), book.cost_of_sales", [1450, 450, 1000])


def test_journal():
    expect("load('receive nut N 3 10\\nship a nut 3\\nreturn a 2').value('nut')", [20])


def test_sold_out():
    expect("book.ship('a', 'bolt', 18), book.items(), book.next_lot('bolt')", [3640, [], None])


if __name__ == "__main__":
    main(globals())
