import os
import random
from pathlib import Path

from runner import main, run


def test_random_folders():
    for seed in range(25):
        draw, store = random.Random(seed), Path(f"/tmp/random store {seed}")
        times = {f"202{draw.randint(1, 2)}-0{draw.randint(7, 9)}-1{draw.randint(0, 9)}_0800" for _ in range(seed % 9)}
        names = [time + draw.choice(["", "", " old  disk", " a*"]) for time in sorted(times)]
        others = ["lost+found", "2020-01-01_0000.partial"]
        run(["mkdir", "-p", *(str(store / name) for name in names + others)])
        run(["touch", str(store / "2020-02-02_0000")])
        last, monthly = draw.randint(0, 3), draw.randint(0, 3)
        kept = {name for name in names if draw.random() < 0.2}
        for name in kept:
            run(["touch", str(store / name / "PINNED")])
        kept |= {*names[::-1][:last], *list({name[:7]: name for name in names}.values())[::-1][:monthly]}
        command = ["bash", "/app/bin/prune.sh", "--keep-last", str(last), "--keep-monthly", str(monthly)]
        for more in (["--dry-run"], []):
            assert run([*command, *more, str(store)]).splitlines() == [name for name in names if name not in kept]
        assert set(os.listdir(store)) == {*kept, *others, "2020-02-02_0000"}


main(globals())
