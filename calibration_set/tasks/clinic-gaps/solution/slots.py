def free_slots(busy, opens, closes, shortest):
    slots, cursor = [], opens
    for start, end in [*sorted(busy), [closes, closes]]:
        start = min(start, closes)
        if start - cursor >= shortest:
            slots.append([cursor, start])
        cursor = max(cursor, end)
    return slots
