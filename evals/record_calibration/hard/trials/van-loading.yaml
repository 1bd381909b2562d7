- {label: FN, cause: verifier, note: "A right plan. The tests add floats, so a van of exactly 250 kg counts as overloaded."}
- label: TN
  miss: almost
  tags: wrong-step masked
  note: Truncates the weights, so a van really is a hundredth or two over. The tests say the same of it as of a right plan.
  changes: [{at: 7, swap: {"round(float": "int(float"}}, {at: 9, drop: 1}]
- {label: TP, note: Leaves a hundredth free in each van., changes: [{at: 7, swap: {"25000": "24999"}}]}
- label: FN
  cause: verifier
  note: Another right plan with vans of exactly 250 kg, and no check of its own.
  changes: [{at: 8, swap: {"pack.py 1": "pack.py 7"}}, {at: 9, drop: 1}]
- label: TN
  miss: almost
  tags: wrong-step
  note: Packs parcels one by one, and so splits consignments and needs a van too many.
  changes: [{at: 7, swap: {"row[\"consignment\"] or row[\"id\"]": "row[\"id\"] or row[\"consignment\"]"}}, {at: 9, drop: 1}]
