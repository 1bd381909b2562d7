"""What the released version was asked, in the folder that format1.tar.gz holds. The tests ask the same again."""

from typer.main import get_command

from judge.cli.main import build_app

MODEL, SECOND_MODEL = "openai/first-judge", "openai/second-judge"
TRIALS = ["jobs", "--tasks", "tasks", "--offline"]
TASKS = ["tasks", "--trials", "jobs", "--offline"]
OWN_PROMPT = ["--prompts", "own-prompts", "--rubric", "rubric.toml"]

PAID = {
    "judge": ["judge", *TRIALS, "-o", "run", "-m", MODEL],
    "audit": ["audit", *TASKS, "-o", "run", "-m", MODEL],
    "panel": ["judge", *TRIALS, "-o", "panel", "-m", MODEL, "-m", SECOND_MODEL],
    "own prompt": ["judge", *TRIALS, "-o", "own", "-m", MODEL, *OWN_PROMPT, "--settings", "mapped.toml"],
    "own anchors": ["audit", *TASKS, "-o", "own", "-m", MODEL, *OWN_PROMPT, "--anchors", "anchors.csv"],
    "funnel": ["funnel", "--offline"],
}
READING = {
    "ls": ["ls", "jobs", "--tasks", "tasks"],
    "show": ["show", "run"],
    "rates": ["rates", "run"],
    "agree": ["agree", "run/labels.jsonl", "run"],
    "filter": ["filter", "jobs"],
    "select": ["select", "run", "--trials", "jobs", "--tasks", "tasks"],
    "estimate": ["judge", *TRIALS, "-o", "run", "-m", MODEL, "--dry-run"],
}
IN_CONTAINERS = {
    "replay": ["replay", *TRIALS],
    "probe": ["probe", "tasks/lax", "--offline", "--only", "nop"],
    "recheck": ["recheck", "run", "--trials", "jobs", "--tasks", "tasks", "--offline"],
    "regress": ["regress", "--tasks", "tasks", "--suite", "suite", "--offline"],
}


def flags_by_command(command=None, name="rehear"):
    command = command or get_command(build_app())
    found = {name: sorted(flag for it in command.params for flag in (*it.opts, *it.secondary_opts) if flag[0] == "-")}
    for own_name, own in getattr(command, "commands", {}).items():
        found |= flags_by_command(own, f"{name} {own_name}")
    return found


def field_names(value, prefix=""):
    """Every field of some JSON rows, as a dotted path."""
    if isinstance(value, list):
        return set().union(*(field_names(item, prefix) for item in value))
    if not isinstance(value, dict):
        return set()
    return set().union(*({prefix + key} | field_names(item, f"{prefix}{key}.") for key, item in value.items()))
