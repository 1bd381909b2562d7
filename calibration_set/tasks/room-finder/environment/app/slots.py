def free_slots(busy, opens, closes, shortest):
    slots = []
    cursor = opens
    for start, end in busy:
        if start - cursor > shortest:
            slots.append([cursor, start])
        cursor = end
    if closes - cursor > shortest:
        slots.append([cursor, closes])
    return slots
