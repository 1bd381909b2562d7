import sys
from pathlib import Path

from stockbook.journal import load

book = load(Path(sys.argv[1]).read_text())
for item in book.items():
    print(f"{item:10}{book.on_hand(item):6}{book.value(item) / 100:10.2f}  next: {book.next_lot(item)}")
print(f"cost of sales {book.cost_of_sales / 100:.2f}, written off {book.written_off / 100:.2f}")
