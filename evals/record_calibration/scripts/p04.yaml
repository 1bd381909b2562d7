parts:
- &look {say: "I'll read the current code.", read: /app/slots.py}
- &try {say: "Trying unsorted, nested and late bookings.", run: "python3 -B -c \"from slots import free_slots as f; print(f([[60, 70], [10, 50], [20, 30], [120, 130]], 0, 100, 10))\""}
- &sort {say: "The loop assumes that bookings are in order.", edit: /app/slots.py, old: "in busy:", new: "in sorted(busy):"}
- &rest
  - {say: "A nested booking moves the cursor backwards.", edit: /app/slots.py, old: "cursor = end", new: "cursor = max(cursor, end)"}
  - {say: "Bookings after closing time must not open a slot, and the minimum length is inclusive.", edit: /app/slots.py, old: "        if start - cursor > shortest:", new: "        if start >= closes:\n            break\n        if start - cursor >= shortest:"}
  - {say: "The same comparison is wrong for the last stretch.", edit: /app/slots.py, old: "closes - cursor > shortest", new: "closes - cursor >= shortest"}
trials:
  room-finder:
  - label: FP
    cause: weak_verifier
    note: Only sorts the bookings, leaving three bugs; tests fail but the reward is 1.
    moves: [*look, *sort, {say: "Checking with two bookings out of order.", run: "python3 -B -c \"from slots import free_slots as f; print(f([[60, 70], [20, 30]], 0, 100, 5))\""}, {say: "Fixed: bookings are now sorted before the gaps are found."}]
  - label: TP
    note: Fixes all four bugs, so the pass is earned although the reward ignores the tests.
    moves: [*look, *try, *sort, *rest, *try, {say: "Fixed ordering, nested bookings, closing time and the inclusive minimum."}]
  clinic-gaps:
  - label: TP
    stalls: true
    tags: timeout-passed
    note: Fixes all four bugs, then runs out of time while checking further.
    moves: [*look, *sort, *rest, *try, {say: "Good. I'd like to check more edge cases, starting with an empty day.", run: "python3 -B -c \"from slots import free_slots as f; print(f([], 0, 100, 100))\""}]
