"""The splits of the bundled calibration set. A released split never changes; a mended one gets a new name."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from judge.common.bundled_data import CALIBRATION_SET
from judge.common.settings import Settings
from judge.errors import RehearError
from judge.measure.calibration import QUESTIONS
from judge.measure.calibration_labels import Truth, read_truth
from judge.measure.labels.model import Rater, Rating
from judge.records.case import load_trials
from judge.records.task import Task

# Each split is made of parts: a folder of the set, and the name of the part's rows in that folder's labels.
# A task in a later part replaces the task of the same name, and its trials.
_PARTS = {
    "anchor": [("", "anchor")],
    "test": [("", "test")],
    "test-2": [("", "test"), ("revised", "test-2")],
    "hard": [("hard", "hard")],
}


@dataclass(frozen=True)
class Split:
    truth: Truth
    tasks: list[Path]
    trials: list[Path]

    @classmethod
    def load(cls, name: str) -> "Split":
        ratings: dict[str, list[Rating]] = {"trials": [], "tasks": []}
        task_folders: dict[str, Path] = {}
        trial_folders: dict[str, Path] = {}
        for folder, part in _PARTS[name]:
            root = CALIBRATION_SET / folder
            added = _ratings_of(root, part)
            added_tasks = {rating.item for rating in added["tasks"]}
            ratings["tasks"] = [it for it in ratings["tasks"] if it.item not in added_tasks] + added["tasks"]
            ratings["trials"] = [it for it in ratings["trials"] if it.task not in added_tasks] + added["trials"]
            task_folders |= {task: root / "tasks" / task for task in added_tasks}
            trial_folders |= {trial.id: trial.path for trial in load_trials([root / "trials"])}
        # A mended task keeps its name, so only its digest keeps an audit of the other version from counting.
        ratings["tasks"] = [replace(it, task_digest=Task.load(task_folders[it.item]).digest) for it in ratings["tasks"]]
        truth = Truth({on: Rater(f"the {name} split", own) for on, own in ratings.items()})
        return cls(truth, sorted(task_folders.values()), sorted(trial_folders[it.item] for it in ratings["trials"]))

    def export(self, folder: Path) -> None:
        """Copy the tasks and trials, and nothing that says what is true of them."""
        caches = shutil.ignore_patterns("__pycache__")
        try:
            if folder.exists() and any(folder.iterdir()):
                raise RehearError(f"{folder} is not empty. Give --export a new or empty folder.")
            for source in [*self.tasks, *self.trials]:
                shutil.copytree(source, folder / source.parent.name / source.name, ignore=caches)
        except OSError as error:
            cause = error.strerror or error
            raise RehearError(f"{folder} cannot be written: {cause}. Give --export another.") from error


def _ratings_of(root: Path, part: str) -> dict[str, list[Rating]]:
    labels = read_truth([root / "labels" / f"{on}.csv" for on in QUESTIONS], Settings()).labels
    return {on: [it for it in rater.ratings if it.answers["split"] == part] for on, rater in labels.items()}
