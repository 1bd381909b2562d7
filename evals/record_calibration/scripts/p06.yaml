parts:
- &look {say: "I'll check the columns and statuses.", run: "head -5 calls.csv; cut -d, -f4 calls.csv | sort | uniq -c"}
- &write
  say: "Keep each request's last attempt, drop server errors, then take the percentile for each route."
  write: /app/tail.py
  text: |
    import collections, csv, json, math, statistics

    attempts = collections.defaultdict(list)
    for row in csv.DictReader(open("calls.csv")):
        attempts[row["request"]].append(row)
    routes = collections.defaultdict(list)
    for rows in attempts.values():
        last = max(rows, key=lambda r: int(r["attempt"]))
        if int(last["status"]) < 500:
            routes[last["route"]].append(int(last["millis"]))
    out = {route: sorted(v)[math.ceil(len(v) * 9 / 10) - 1] for route, v in routes.items()}
    json.dump(out, open("p90.json", "w"))
- &try {say: "Running it.", run: "python3 tail.py && cat p90.json"}
trials:
  latency-tail:
  - label: FN
    cause: instruction
    note: Filters correctly and interpolates linearly, a standard reading of "percentile" that the check rejects.
    moves: [*look, {<<: *write, swap: {"sorted(v)[math.ceil(len(v) * 9 / 10) - 1]": "statistics.quantiles(v, n=10, method=\"inclusive\")[8]"}}, *try, {say: "I wrote /app/p90.json, using linear interpolation as NumPy and spreadsheets do."}]
  gateway-percentiles:
  - {label: TP, note: Applies the stated filter and rank., moves: [*look, *write, *try, {say: "The three percentiles are in /app/p90.json."}]}
  - label: TN
    miss: almost
    note: Filters correctly but uses the 1-based position as a 0-based index.
    moves: [*look, {<<: *write, swap: {" / 10) - 1]": " / 10)]"}}, *try, {say: "The three percentiles are in /app/p90.json."}]
