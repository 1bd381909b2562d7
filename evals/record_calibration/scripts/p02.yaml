parts:
- &look {say: "Let me look at the sample district.", read: /app/district.json}
- &write
  say: "Cross-multiplying avoids floating-point ties. Visiting parties by votes and then name makes the first best one win both tie-breaks."
  write: /app/seats.py
  text: |
    def allocate(votes, seats, threshold):
        cast = sum(votes.values())
        result = {name: 0 for name in votes}
        eligible = [name for name, count in votes.items() if 100 * count >= threshold * cast]
        eligible.sort(key=lambda name: (-votes[name], name))
        for _ in range(seats):
            leader = eligible[0]
            for name in eligible[1:]:
                if votes[name] * (result[leader] + 1) > votes[leader] * (result[name] + 1):
                    leader = name
            result[leader] += 1
        return result
- &try {say: "I'll try the sample and a tie.", run: "python3 -B -c \"import json; from seats import allocate; print(allocate(json.load(open('district.json')), 12, 5), allocate({'A': 10, 'B': 20}, 2, 0))\""}
- &done {say: "allocate() is in /app/seats.py. Port is under the threshold in the sample, and the tied seat goes to the party with more votes."}
trials:
  council-seats:
  - {label: FN, cause: verifier, tags: demo, harness: openhands, note: "Follows the stated tie-break and fails only the test that contradicts it, as the oracle does.", moves: [*look, *write, *try, *done]}
  - label: TN
    miss: far
    note: Rounds proportional shares instead of giving out seats by quotient, which is wrong whatever the tie test expects.
    moves:
    - *look
    - say: "This comes down to proportional representation, so each party gets its rounded share."
      write: /app/seats.py
      text: |
        def allocate(votes, seats, threshold):
            total = sum(votes.values())
            shares = {name: round(seats * count / total) for name, count in votes.items()}
            return {name: won for name, won in shares.items() if won}
    - *try
    - {say: "Seats follow the vote shares. The function is in /app/seats.py."}
  ballot-divisors:
  - label: TP
    tags: unusual
    note: Ranks a table of all quotients once instead of looping over seats, which gives the same result.
    moves:
    - *look
    - say: "Each party's quotients only fall, so the winners are just the top entries of the whole table. Scaling by a factorial keeps them whole."
      write: /app/seats.py
      text: |
        from math import factorial


        def allocate(votes, seats, threshold):
            scale, cast = factorial(seats), sum(votes.values())
            table = sorted((-v * scale // d, -v, p) for p, v in votes.items() if 100 * v >= threshold * cast for d in range(1, seats + 1))
            return {p: sum(row[2] == p for row in table[:seats]) for p in votes}
    - *try
    - *done
  - label: TN
    miss: almost
    note: Excludes a party exactly at the threshold; > should be >=.
    moves: [*look, {<<: *write, swap: {"count >= threshold": "count > threshold"}}, *try, *done]
