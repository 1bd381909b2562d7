import unittest

from stockbook import JournalError, StockError
from stockbook.journal import load

START = "receive bolt W 10 100\nreceive bolt K 10 130\n"


class BookTest(unittest.TestCase):
    def test_oldest_first(self):
        self.assertEqual(load(START).ship("o1", "bolt", 12), 1260)

    def test_short(self):
        self.assertRaises(StockError, load(START).ship, "o1", "bolt", 21)

    def test_next_lot(self):
        self.assertEqual(load(START + "scrap bolt 10").next_lot("bolt"), "K")

    def test_sold_out(self):
        self.assertEqual(load(START + "ship o1 bolt 20").items(), [])

    def test_bad_line(self):
        self.assertRaises(JournalError, load, "ship o1 bolt")
