import re


def expand(field, low, high):
    values = set()
    for item in field.split(","):
        match = re.fullmatch(r"(\*|([0-9]+)(?:-([0-9]+))?)(?:/([0-9]+))?", item)
        if not match:
            raise ValueError("malformed item")
        _, first, last, step = match.groups()
        start = low if first is None else int(first)
        stop = int(last) if last else high if first is None or step else start
        if not (low <= start <= high and low <= stop <= high):
            raise ValueError("value outside field")
        if step and int(step) == 0:
            raise ValueError("zero step")
        span = list(range(start, stop + 1)) if start <= stop else [*range(start, high + 1), *range(low, stop + 1)]
        values.update(span[:: int(step or 1)])
    return sorted(values)
