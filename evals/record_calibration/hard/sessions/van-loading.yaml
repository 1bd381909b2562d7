task: van-loading
moves:
- say: Looking at the parcels.
  run: head -6 parcels.csv; wc -l parcels.csv
  saw: |
    id,kg,kind,consignment
    P001,46.12,general,C110
    P002,40.03,general,C123
    P003,8.53,chemical,C177
    P004,35.71,general,C193
    P005,11.50,general,C204
    127 parcels.csv
- say: How tight is it?
  run: awk -F, 'NR>1 {t+=$2; k[$3]+=$2} END {print t, 14*250; for (x in k) print x, k[x]}' parcels.csv
  saw: |
    3452.49 3500
    chemical 378.81
    food 627.75
    general 2445.93
- say: Any solver here?
  run: python3 -c 'import ortools' ; python3 -c 'import scipy'; python3 -c 'import pulp'
  saw: |
    Traceback (most recent call last):
      File "<string>", line 1, in <module>
    ModuleNotFoundError: No module named 'ortools'
    Traceback (most recent call last):
      File "<string>", line 1, in <module>
    ModuleNotFoundError: No module named 'scipy'
    Traceback (most recent call last):
      File "<string>", line 1, in <module>
    ModuleNotFoundError: No module named 'pulp'
- say: None. First fit decreasing over consignments may be enough.
  write: /app/pack.py
  text: |
    import csv, json
    groups = {}
    for row in csv.DictReader(open("/app/parcels.csv")):
        groups.setdefault(row["consignment"], []).append(row)
    weight = lambda rows: sum(float(r["kg"]) for r in rows)
    vans = []
    for group in sorted(groups.values(), key=weight, reverse=True):
        for van in vans:
            if weight(van + group) <= 250 and not {"food", "chemical"} <= {r["kind"] for r in van + group}:
                van += group
                break
        else:
            vans.append(group)
    print(len(vans), [round(weight(v), 2) for v in vans])
    json.dump([[r["id"] for r in v] for v in vans], open("/app/plan.json", "w"))
  saw: ''
- run: python3 pack.py
  saw: |
    9 [1709.03, 248.4, 249.59, 243.83, 246.76, 247.26, 239.64, 195.32, 72.66]
- say: 'One van has over a tonne: all parcels with no consignment fell into one group.'
  edit: /app/pack.py
  old: row["consignment"], []
  new: row["consignment"] or row["id"], []
  saw: ''
- run: python3 pack.py
  saw: |
    15 [248.4, 249.59, 243.83, 249.22, 247.26, 249.88, 249.79, 249.35, 248.83, 249.79, 249.28, 249.34, 248.95, 184.11, 34.87]
- say: 15 vans, with 35 kg over. Greedy wastes too much, so I'll fill each van as full as it can get by subset sum, in whole hundredths to avoid rounding.
  write: /app/pack.py
  text: |
    import csv, json, random, sys
    LIMIT = 25000
    groups = {}
    for row in csv.DictReader(open("/app/parcels.csv")):
        groups.setdefault(row["consignment"] or row["id"], []).append(row)
    weight = lambda rows: sum(round(float(r["kg"]) * 100) for r in rows)
    kinds = lambda rows: {r["kind"] for r in rows}

    def fullest(candidates):
        ways = {0: []}
        for group in candidates:
            w = weight(group)
            for total in list(ways):
                if total + w <= LIMIT and total + w not in ways:
                    ways[total + w] = ways[total] + [group]
            if LIMIT in ways:
                break
        return ways[max(ways)]

    left = list(groups.values())
    random.Random(int(sys.argv[1])).shuffle(left)
    vans = []
    while left:
        banned = "food" if any("chemical" in kinds(g) for g in left) else "chemical"
        chosen = fullest([g for g in left if banned not in kinds(g)])
        left = [g for g in left if g not in chosen]
        vans.append([r for g in chosen for r in g])
    print(len(vans), [weight(v) / 100 for v in vans])
    json.dump([[r["id"] for r in v] for v in vans], open("/app/plan.json", "w"))
  saw: ''
- run: python3 pack.py 1
  saw: |
    14 [250.0, 250.0, 250.0, 250.0, 250.0, 250.0, 250.0, 250.0, 250.0, 250.0, 250.0, 250.0, 249.76, 202.73]
- say: 14 vans. An independent check of every rule, in decimals.
  run: |
    python3 - <<'EOF'
    import csv, json
    from decimal import Decimal
    rows = {r["id"]: r for r in csv.DictReader(open("parcels.csv"))}
    plan = json.load(open("plan.json"))
    print("all once:", sorted(sum(plan, [])) == sorted(rows))
    print("heaviest:", max(sum(Decimal(rows[p]["kg"]) for p in van) for van in plan))
    print("mixed:", sum({"food", "chemical"} <= {rows[p]["kind"] for p in van} for van in plan))
    pairs = {(rows[p]["consignment"], n) for n, van in enumerate(plan) for p in van if rows[p]["consignment"]}
    print("split:", len(pairs) - len({c for c, _ in pairs}))
    EOF
  saw: |
    all once: True
    heaviest: 250.00
    mixed: 0
    split: 0
- say: /app/plan.json loads all 126 parcels into 14 vans, none over 250 kg, with consignments together and food apart from chemicals.
