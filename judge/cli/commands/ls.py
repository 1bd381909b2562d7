from judge.cli.options import AsJson, Choosing, Scoring, TrialPaths, grouped
from judge.cli.print.case_problems import exit_if_reward_unclear, reward_cell, tell_problems
from judge.cli.print.console import count, print_json, print_table, say


@grouped
def command(paths: TrialPaths, choosing: Choosing, scoring: Scoring, as_json: AsJson = False) -> None:
    """List trials, the task matched to each, and whether that task has changed."""
    cases = choosing.cases(paths, scoring.settings())
    rows = [case.row() for case in cases]
    if as_json:
        for row in rows:
            print_json(row)
    else:
        print_table(
            ["Trial", "Task", "Task is", "Agent", "Model", "Reward", "Passed", "Exception"],
            (
                [
                    row.trial_name,
                    row.task,
                    row.task_match if row.task_path else "missing",
                    row.agent,
                    row.model,
                    reward_cell(row),
                    "yes" if row.passed else "no",
                    row.exception,
                ]
                for row in rows
            ),
        )
        folders = sorted({(row.task, row.task_path) for row in rows if row.task_path})
        if folders:
            print_table(["Task", "Folder"], folders)
        passed, scored = sum(row.passed for row in rows), sum(row.reward_valid for row in rows)
        rates = f" ({passed / len(rows):.0%} of all, {passed / scored:.0%} of scored)" if scored else ""
        say(f"{count(len(rows), 'trial')}: {passed} passed{rates}, {len(rows) - scored} unscored.")
    tell_problems(cases)
    exit_if_reward_unclear(cases)
