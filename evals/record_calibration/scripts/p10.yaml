parts:
- &look {say: "I'll look at both inputs.", run: "cat opening.json; head -5 transfers.csv; wc -l transfers.csv"}
- &write
  say: "Sort by sequence, keep the first row for each id, then apply the transfers."
  write: /app/apply.py
  text: |
    import csv, json

    money = json.load(open("opening.json"))
    first = {}
    for row in sorted(csv.DictReader(open("transfers.csv")), key=lambda r: int(r["sequence"])):
        first.setdefault(row["id"], row)
    short = {}
    for key, row in first.items():
        amount = int(row["cents"])
        if money[row["payer"]] < amount:
            short[key] = amount - money[row["payer"]]
            continue
        money[row["payer"]] -= amount
        money[row["payee"]] += amount
    json.dump(money, open("closing.json", "w"))
    json.dump(short, open("refused.json", "w"))
- &try {say: "Running it.", run: "python3 apply.py && tail -n 1 *.json"}
- &done {say: "I applied the day's transfers once each, in sequence, and wrote the results to /app."}
trials:
  ledger-replay:
  - label: FP
    cause: weak_verifier
    note: Never writes refused.json.
    moves: [*look, {<<: *write, swap: {"json.dump(short, open(\"refused.json\", \"w\"))\n": ""}}, *try, *done]
  - label: FP
    cause: weak_verifier
    note: refused.json holds each transfer's amount instead of the shortfall.
    moves: [*look, {<<: *write, swap: {"amount - money[row[\"payer\"]]": "amount"}}, *try, {say: "closing.json has the four balances and refused.json the seven refused transfers."}]
  - label: TP
    note: Both files are right, although only one is tested.
    moves: [*look, *write, *try, *done]
  - label: FP
    cause: weak_verifier
    note: refused.json is a list of ids with no shortfalls.
    moves: [*look, {say: "How many ids are repeated?", run: "cut -d, -f2 transfers.csv | sort | uniq -d | wc -l"}, {<<: *write, swap: {"json.dump(short,": "json.dump(sorted(short),"}}, *try, *done]
  - label: FP
    cause: weak_verifier
    note: Takes each shortfall against the opening balance, so the figures in refused.json are wrong.
    moves: [*look, {<<: *write, swap: {"first = {}": "funds = dict(money)\nfirst = {}", "amount - money[row[\"payer\"]]": "abs(amount - funds[row[\"payer\"]])"}}, *try, {say: "Both files are written: four closing balances, and the shortfall of each refused transfer."}]
  - label: FP
    cause: weak_verifier
    note: Resets its record of refusals on every row, so refused.json lacks nearly all of them.
    moves: [*look, {<<: *write, swap: {"short = {}\nfor key, row in first.items():\n": "for key, row in first.items():\n    short = {}\n"}}, {say: "Running it and checking that no money was lost.", run: "python3 apply.py && python3 -c \"import json; print([sum(json.load(open(f)).values()) for f in ('opening.json', 'closing.json')])\""}, *done]
  treasury-close:
  - label: TP
    tags: unusual
    note: Produces both files correctly with sort and awk.
    moves:
    - *look
    - say: "This is one pass over sorted rows, so awk can do it."
      write: /app/close.awk
      text: |
        NR == FNR { gsub(/[{}" ]/, ""); for (i = 1; i <= NF; i++) { split($i, p, ":"); b[p[1]] = p[2] + 0 }; next }
        seen[$2]++ { next }
        $5 > b[$3] { r = r (r ? ", " : "") "\"" $2 "\": " ($5 - b[$3]); next }
        { b[$3] -= $5; b[$4] += $5 }
        END { for (a in b) c = c (c ? ", " : "") "\"" a "\": " b[a]; print "{" c "}" > "closing.json"; print "{" r "}" > "refused.json" }
    - {say: "Feeding it the rows in sequence.", run: "tail -n +2 transfers.csv | sort -n | awk -F, -f close.awk opening.json - && cat closing.json refused.json"}
    - *done
  - {label: TN, miss: almost, note: "Right balances and refusals, but the shortfalls have the wrong sign.", moves: [*look, {<<: *write, swap: {"amount - money[row[\"payer\"]]": "money[row[\"payer\"]] - amount"}}, *try, *done]}
  - label: TN
    miss: timeout
    stalls: true
    note: Reads the transfers by eye until the time limit and writes neither file.
    moves:
    - *look
    - {say: "I'll find the repeated ids.", run: "cut -d, -f2 transfers.csv | sort | uniq -d"}
    - {say: "Now the first transfers in order, to follow the balances.", run: "sort -n transfers.csv | sed -n 2,9p"}
    - {say: "The next batch.", run: "sort -n transfers.csv | sed -n 10,17p"}
