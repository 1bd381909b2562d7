import sys
from collections import Counter
from pathlib import Path


def word_lengths(path):
    return [len(word) for word in Path(path).read_text().split()]


if __name__ == "__main__":
    counts = Counter(word_lengths(sys.argv[1]))
    for length in sorted(counts):
        print(f"{length:3} {'#' * counts[length]}")
