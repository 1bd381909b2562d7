def raggedness(lengths, width):
    count = len(lengths)
    best = [0] * (count + 1)
    for first in reversed(range(count)):
        options, used = [], -1
        for last in range(first, count):
            used += lengths[last] + 1
            if used > width:
                break
            options.append(0 if last == count - 1 else (width - used) ** 2 + best[last + 1])
        best[first] = min(options)
    return best[0]
