from fractions import Fraction


def allocate(votes, seats, threshold):
    total = sum(votes.values())
    won = dict.fromkeys(votes, 0)
    running = [party for party in votes if votes[party] * 100 >= threshold * total]
    for _ in range(seats):
        best = min(running, key=lambda party: (-Fraction(votes[party], won[party] + 1), -votes[party], party))
        won[best] += 1
    return won
