from collections import Counter


def points(matches):
    table = Counter()
    for home, away, scored, conceded in matches:
        table[home] += 3 if scored > conceded else scored == conceded
        table[away] += 3 if scored < conceded else scored == conceded
    return table


def standings(matches):
    overall = points(matches)
    among_level = points([match for match in matches if overall[match[0]] == overall[match[1]]])
    return sorted(overall, key=lambda team: (-overall[team], -among_level[team], team))
