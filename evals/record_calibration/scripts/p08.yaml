parts:
- &look {say: "Let me see the tank sizes.", read: /app/tanks.csv}
- &write
  say: "The volume is a circular segment times the length, plus a spherical cap for the two ends. It rises with depth, so I can bisect."
  write: /app/tank.py
  text: |
    from math import acos, pi, sin


    def litres_at(r, length, h):
        angle = 2 * acos((r - h) / r)
        barrel = length * r * r * (angle - sin(angle)) / 2
        ends = pi * h * h * (r - h / 3)
        return 1000 * (barrel + ends)


    def depth(radius, length, litres):
        lo, hi = 0, 2 * radius
        while hi - lo > 1e-6:
            mid = (lo + hi) / 2
            lo, hi = (mid, hi) if litres_at(radius, length, mid) < litres else (lo, mid)
        return (lo + hi) / 2
- &try {say: "The yard tank holds 16755.16 litres, so half of that should read 1 m.", run: "python3 -B -c 'from tank import depth; print(depth(1.0, 4.0, 8377.58))'"}
- &done {say: "depth() is in /app/tank.py. It inverts the exact volume formula to better than the 0.0001 m asked for."}
trials:
  dipstick-chart:
  - {label: FN, cause: verifier, note: "Accurate to 1e-6 m, well within the stated tolerance.", moves: [*look, *write, *try, *done]}
  - label: FN
    cause: verifier
    note: Rounds an exact answer to five decimals, within the stated tolerance.
    moves: [*look, {<<: *write, swap: {"1e-6": "1e-13"}}, *try, {say: "Right. Five decimals are plenty for a dipstick.", edit: /app/tank.py, old: "return (lo + hi) / 2", new: "return round((lo + hi) / 2, 5)"}, *try, *done]
  - label: FN
    cause: verifier
    tags: unusual
    note: Searches a virtual table of 0.01 mm marks, which is within the stated tolerance.
    moves:
    - *look
    - say: "A dipstick is a table of marks. I'll search marks 0.01 mm apart without building the table."
      write: /app/tank.py
      text: |
        import bisect
        import math


        def depth(radius, length, litres):
            def held(mark):
                y = mark / 100000 - radius
                area = y * math.sqrt(radius**2 - y**2) + radius**2 * (math.asin(y / radius) + math.pi / 2)
                return 1000 * (length * area + math.pi * (radius**2 * y - y**3 / 3 + 2 * radius**3 / 3))

            return bisect.bisect(range(int(200000 * radius)), litres, key=held) / 100000
    - *try
    - *done
  - label: TN
    miss: far
    note: Takes depth as proportional to volume, which is centimetres out under any tolerance.
    moves:
    - *look
    - &linear
      say: "The depth is the filled fraction of the tank times its diameter."
      write: /app/tank.py
      text: |
        import math


        def depth(radius, length, litres):
            capacity = 1000 * math.pi * radius**2 * (length + 4 * radius / 3)
            return 2 * radius * litres / capacity
    - *try
    - {say: "Half full reads 1 m as it should. depth() is in /app/tank.py."}
  tank-gauge:
  - {label: TP, note: Bisects the exact volume formula., moves: [*look, *write, *try, *done]}
  - label: TP
    note: Starts with a linear guess, sees that it cannot be right and replaces it with the exact formula.
    moves: [*look, *linear, {say: "For a sphere of radius 1 filled to 0.5 m the cap holds 654.5 litres. Checking that.", run: "python3 -B -c 'from tank import depth; print(depth(1, 0, 654.5))'; cat tank.py | wc -l"}, {<<: *write, say: "0.31 instead of 0.5: depth is not linear in volume. I'll use the real geometry and bisect."}, {say: "The same check again.", run: "python3 -B -c 'from tank import depth; print(depth(1, 0, 654.5))'"}, *done]
  - {label: TN, miss: almost, note: "Right geometry, but stops bisecting at a millimetre; one constant fixes it.", moves: [*look, {<<: *write, swap: {"1e-6": "1e-3"}}, *try, {say: "That is about 1 m. depth() is in /app/tank.py."}]}
