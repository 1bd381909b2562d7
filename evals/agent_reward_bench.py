"""`rehear agree` on labels by people: first against second rating of the twice-rated AgentRewardBench trajectories.

python evals/agent_reward_bench.py agent-reward-bench/agent_reward_bench/data/annotations.csv
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import cohen_kappa_score

KEY = ["benchmark", "task_id", "model_name"]
LABEL = "trajectory_success"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    ratings = pd.read_csv(parser.parse_args().annotations)
    first, second = (ratings[ratings.groupby(KEY).cumcount() == turn] for turn in (0, 1))
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "first.csv"), Path(folder, "second.csv")]
        for part, file in zip((first, second), files, strict=True):
            part.to_csv(file, index=False)
        flags = [*(f"--item-column={column}" for column in KEY), f"--label-column={LABEL}", "--json"]
        command = [sys.executable, "-m", "judge.cli.main", "agree", *files, *flags]
        found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    both = first.merge(second, on=KEY)
    expected = cohen_kappa_score(both[f"{LABEL}_x"], both[f"{LABEL}_y"])
    low, high = found["kappa_interval"]
    print(f"{found['n']} trajectories rated twice, {found['n'] - len(found['disagreements'])} alike")
    print(f"κ = {found['kappa']:.3f} ({low:.3f} to {high:.3f}); scikit-learn gives {expected:.3f}")
    sys.exit(bool(found["n"] != len(both) or abs(found["kappa"] - expected) > 1e-9))


if __name__ == "__main__":
    main()
