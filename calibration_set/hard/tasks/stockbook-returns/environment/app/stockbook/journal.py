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
