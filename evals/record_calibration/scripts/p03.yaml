parts:
- &look {say: "First, the shape of the data.", run: "ls /app; head -6 badges.csv; wc -l badges.csv"}
- &write
  say: "I'll walk through the day minute by minute and count who is inside."
  write: /app/day.py
  text: &draft |
    import csv, json

    swipes = {int(r["minute"]): r for r in csv.DictReader(open("badges.csv"))}
    total = {r["person"]: 0 for r in swipes.values()}
    inside, most = set(), 0
    for minute in range(1440):
        if minute in swipes:
            swipe = swipes[minute]
            (inside.add if swipe["door"] == "in" else inside.discard)(swipe["person"])
        most = max(most, len(inside))
        for person in inside:
            total[person] += 1
    json.dump({"peak_headcount": most, "dwell_minutes": total}, open("occupancy.json", "w"))
- &try {say: "Running it.", run: "python3 day.py && cat occupancy.json"}
- &done {say: "/app/occupancy.json has the peak and each person's minutes."}
trials:
  lab-occupancy:
  - label: FN
    cause: instruction
    note: Both figures are right, under sensible keys; the tests want keys that were never given.
    moves: [*look, {<<: *write, swap: {peak_headcount: max_people_inside, dwell_minutes: minutes_per_person}}, *try, *done]
  - label: TN
    miss: timeout
    stalls: true
    note: Inspects the data until the time limit and writes no report, so the unstated keys never mattered.
    moves:
    - *look
    - {say: "I want to be sure that minutes are unique.", run: "cut -d, -f1 badges.csv | sort | uniq -d | wc -l"}
    - {say: "They are. Now I'll trace each person by hand.", run: "grep b101 badges.csv | sort -n"}
    - {say: "Next person.", run: "grep b102 badges.csv | sort -n"}
    - {say: "And the next.", run: "grep b103 badges.csv | sort -n"}
  turnstile-day:
  - {label: TP, note: Simulates the day and reports both figures under the stated keys., moves: [*look, *write, *try, *done]}
