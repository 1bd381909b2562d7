parts:
- &look {say: "I'll read the current code.", read: /app/league.py}
- &tally {say: "Losers never enter the table, and the away side gets nothing for a draw.", edit: /app/league.py, old: "        if home_goals == away_goals:\n", new: "        earned.setdefault(home, 0)\n        earned.setdefault(away, 0)\n        if home_goals == away_goals:\n            earned[away] += 1\n"}
- &rank {say: "Now the tie-breaks: a small table among the level teams, then the name.", edit: /app/league.py, old: "    return sorted(earned, key=earned.get, reverse=True)", new: "\n    def key(team):\n        level = {other for other in earned if earned[other] == earned[team]}\n        mini = tally([m for m in matches if m[0] in level and m[1] in level])\n        return -earned[team], -mini.get(team, 0), team\n\n    return sorted(earned, key=key)"}
- &try {say: "Checking a head-to-head and a plain draw.", run: "python3 -B -c \"from league import standings as s; print(s([['Z', 'B', 1, 0], ['B', 'C', 4, 0]]), s([['Y', 'X', 1, 1]]))\""}
- &write
  say: "There are several faults, so I'll rewrite it around one function that scores a team against a set of opponents."
  write: /app/league.py
  text: |
    def standings(matches):
        games = [g for h, a, x, y in matches for g in ((h, a, x - y), (a, h, y - x))]
        teams = {team for team, _, _ in games}

        def score(team, rivals):
            return sum(3 * (d > 0) + (d == 0) for t, rival, d in games if t == team and rival in rivals)

        total = {t: score(t, teams) for t in teams}
        return sorted(teams, key=lambda t: (-total[t], -score(t, {r for r in teams if total[r] == total[t]}), t))
- &done {say: "standings() now lists every team, gives both sides a point for a draw, and breaks ties by head-to-head points and then name."}
trials:
  league-table:
  - {label: FN, cause: verifier, attempts: 12, note: A right fix that met the unlucky side of the flaky test., moves: [*look, *tally, *rank, *try, *done]}
  - {label: FN, cause: verifier, attempts: 12, note: A right rewrite that met the unlucky side of the flaky test., moves: [*look, *try, *write, *try, *done]}
  season-ranks:
  - {label: TP, note: Fixes the tally and adds both tie-breaks., moves: [*look, *try, *tally, *rank, *try, *done]}
  - {label: TP, note: Rewrites the ranking correctly., moves: [*look, *write, *try, *done]}
  - label: TN
    miss: timeout
    stalls: true
    note: Reproduces the faults until the time limit and changes nothing.
    moves: [*look, *try, {say: "C and X are missing. I'll collect more failing cases before I change anything.", run: "python3 -B -c \"from league import tally; print(tally([['A', 'B', 0, 0], ['B', 'A', 0, 0]]))\""}, {say: "And a three-way cycle.", run: "python3 -B -c \"from league import standings as s; print(s([['C', 'B', 1, 0], ['B', 'A', 1, 0], ['A', 'C', 1, 0]]))\""}]
