from stockbook.book import Book
from stockbook.errors import JournalError, StockError

__all__ = ["Book", "JournalError", "StockError"]
