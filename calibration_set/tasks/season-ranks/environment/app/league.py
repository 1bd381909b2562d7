def tally(matches):
    earned = {}
    for home, away, home_goals, away_goals in matches:
        if home_goals == away_goals:
            earned[home] = earned.get(home, 0) + 1
        else:
            winner = home if home_goals > away_goals else away
            earned[winner] = earned.get(winner, 0) + 3
    return earned


def standings(matches):
    earned = tally(matches)
    return sorted(earned, key=earned.get, reverse=True)
