parts:
- &look {say: "I'll look at the sample log.", run: "cat /app/access.log"}
- &write
  say: "The script can hand the work to Python, which makes the JSON easy."
  write: /app/visits.sh
  text: |
    exec python3 -c '
    import json, sys
    times = {}
    for line in sys.stdin:
        seconds, user, path = line.split()
        if path != "/ping":
            times.setdefault(user, []).append(int(seconds))
    gap = int(sys.argv[1])
    for t in times.values():
        t.sort()
    print(json.dumps({u: 1 + sum(b - a > gap for a, b in zip(t, t[1:])) for u, t in times.items()}))
    ' "$1"
- &pure
  say: "Bash's associative arrays are enough once the log is in time order."
  write: /app/visits.sh
  text: |
    declare -A last count
    while read -r at user path; do
      [[ $path == /ping ]] && continue
      if [[ -z ${last[$user]} ]] || (( at - ${last[$user]} > $1 )); then count[$user]=$(( ${count[$user]:-0} + 1 )); fi
      last[$user]=$at
    done < <(sort -n)
    out=
    for user in "${!count[@]}"; do out+="${out:+, }\"$user\": ${count[$user]}"; done
    echo "{$out}"
- &try {say: "Trying the sample and an empty log.", run: "bash visits.sh 1800 < access.log; bash visits.sh 5 < /dev/null"}
- &done {say: "/app/visits.sh is ready. With a gap of 1800, mo has two visits and jo one; li only pinged."}
trials:
  visit-counter:
  - {label: FN, cause: infrastructure, note: A right script; the tests crash for want of jq., moves: [*look, *write, *try, *done]}
  - {label: FN, cause: infrastructure, note: A right script in plain bash; the tests crash for want of jq., moves: [*look, *pure, *try, *done]}
  - label: FN
    cause: infrastructure
    note: Adds the forgotten sort and ends with a right script; the tests crash for want of jq.
    moves: [*look, {<<: *write, swap: {"for t in times.values():\n    t.sort()\n": ""}}, *try, {say: "mo should have two visits. The lines are out of order and I did not sort them.", edit: /app/visits.sh, old: "gap = int(sys.argv[1])\n", new: "gap = int(sys.argv[1])\ntimes = {u: sorted(t) for u, t in times.items()}\n"}, *try, *done]
  - label: TN
    miss: timeout
    stalls: true
    note: Tries out pipelines until the time limit and never writes visits.sh, so it fails with or without jq.
    moves: [*look, {say: "First I'll get the ordering right.", run: "sort -k2 access.log"}, {say: "That sorts the times as text within a path. Another try.", run: "sort -k2,2 -k1,1n access.log"}, {say: "Better. Now to drop the pings.", run: "grep -v ' /ping$' access.log | wc -l"}]
  clickstream-visits:
  - {label: TP, note: Counts visits correctly in plain bash., moves: [*look, *pure, *try, *done]}
  - {label: TP, stalls: true, tags: timeout-passed, note: "Writes a right script, then runs out of time trying more gaps.", moves: [*look, *write, *try, {say: "I'd like to see a few more gaps before finishing.", run: "for g in 599 600 3100; do bash visits.sh $g < access.log; done"}]}
  - {label: TN, miss: almost, note: "Starts a new visit at exactly the gap; >= should be >.", moves: [*look, {<<: *write, swap: {"b - a > gap": "b - a >= gap"}}, *try, *done]}
  - label: TN
    miss: far
    note: Counts requests per user and ignores the gap, the times and the pings.
    moves:
    - *look
    - {say: "A visit is a line in the log, so uniq can count them.", write: /app/visits.sh, text: "cut -d' ' -f2 | sort | uniq -c | python3 -c 'import json, sys; print(json.dumps({l.split()[1]: int(l.split()[0]) for l in sys.stdin}))'\n"}
    - *try
    - {say: "/app/visits.sh prints a JSON object of counts per user."}
