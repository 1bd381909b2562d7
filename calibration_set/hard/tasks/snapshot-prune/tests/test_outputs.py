from functools import partial
from pathlib import Path

from runner import main, run

CASES = (Path(__file__).parent / "cases.sh").read_text()
NAMES = "keep_last monthly both_rules pinned labels other_entries dry_run".split()


def case(name):
    run(["bash", "-c", f'{CASES}\nSTORE=/tmp/store-{name}\n{name} || {{ echo left: $(ls "$STORE") >&2; exit 1; }}'])


if __name__ == "__main__":
    main({f"test_{name}": partial(case, name) for name in NAMES})
