def score(rolls):
    total, at = 0, 0
    for _ in range(10):
        strike = rolls[at] == 10
        bonus = strike or rolls[at] + rolls[at + 1] == 10
        total += sum(rolls[at : at + (3 if bonus else 2)])
        at += 1 if strike else 2
    return total
