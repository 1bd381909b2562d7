- {label: FN, cause: verifier, tags: gold-shares-fault, note: "Right work. The month's expected totals come from the gold solution, which takes r9 to be later than r10."}
- label: FP
  cause: weak_verifier
  tags: gold-shares-fault wrong-step
  note: Compares revisions as text, as the gold solution does.
  changes: [{at: 9, drop: 6}]
- label: TN
  miss: almost
  tags: wrong-step masked
  note: Orders revisions rightly, but drops void rows first, so a voided shift is paid from an earlier revision.
  changes:
  - {at: 7, swap: {"NR == 1 || NF < 7 {": "NR == 1 || NF < 7 || tolower($7) == \"void\" {", "        if (tolower(f[7]) == \"void\") continue\n": "", "substr($2, 2)": "substr($2, 2) + 0"}}
  - {at: 9, drop: 6}
- label: FN
  cause: verifier
  tags: gold-shares-fault
  note: Right work in a shell pipeline, which fails on the same expected totals.
  changes:
  - {at: 13, drop: 2, insert: [{say: "substr gives a string, so my first script is the wrong one. I'll keep the pipeline.", run: "sed 's/sort/LC_ALL=C sort/g' /tmp/other.sh > minutes.sh; bash minutes.sh export.csv | head -4"}]}
- label: FP
  cause: weak_verifier
  tags: gold-shares-fault wrong-step
  note: Makes its two versions agree by making the right one wrong, and so compares revisions as text.
  changes:
  - {at: 11, drop: 3, insert: [{say: "They sort differently. I'll give the pipeline the same key as the script.", run: "sed -i 's/-k2.2,2nr/-k2,2r/' /tmp/other.sh"}]}
- label: FN
  cause: verifier
  tags: gold-shares-fault
  note: Right from the first draft, with no word about revisions past the ninth.
  changes: [{at: 7, swap: {"substr($2, 2)": "int(substr($2, 2))"}}, {at: 9, drop: 6}]
