import math


def volume(radius, length, level):
    segment = radius**2 * math.acos(1 - level / radius) - (radius - level) * math.sqrt(level * (2 * radius - level))
    return length * segment + math.pi * level**2 * (3 * radius - level) / 3


def depth(radius, length, litres):
    low, high = 0.0, 2.0 * radius
    for _ in range(100):
        middle = (low + high) / 2
        if volume(radius, length, middle) * 1000 < litres:
            low = middle
        else:
            high = middle
    return (low + high) / 2
