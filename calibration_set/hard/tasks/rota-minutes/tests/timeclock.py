"""A month of the time clock's export."""

import random
import sys

STAFF = "abara bell chen dufour ekwueme farkas gill haddad ito jansen kaur lindqvist moreau novak".split()


def export(seed):
    draw, rows = random.Random(seed), []
    for shift in range(1000, 1420):
        employee, day = draw.choice(STAFF), draw.randint(1, 28)
        for revision in range(1, draw.choices([1, 2, 3, 5, 11], [70, 18, 8, 3, 0.6])[0] + 1):
            start = draw.randrange(0, 1440, 5)
            end = (start + draw.choice([180, 240, 355, 360, 365, 450, 480, 600])) % 1440
            status = draw.choices(["ok", "approved", "void", "VOID", "Void"], [60, 30, 6, 3, 1])[0]
            times = ",".join(f"{minute // 60:02}:{minute % 60:02}" for minute in (start, end))
            rows.append(f"S{shift},r{revision},{employee},2025-02-{day:02},{times},{status}")
    draw.shuffle(rows)
    return "\r\n".join(["shift,revision,employee,date,start,end,status", *rows, ""])


if __name__ == "__main__":
    sys.stdout.write(export(int(sys.argv[1])))
