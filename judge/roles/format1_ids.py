"""The hash in a judge's id, which is part of every stored key.

The first release hashed its bundled prompts together with the user's changes. Those prompts are kept in
format1_prompts/, never edited and never shown to a model, so that the hash follows the user's changes alone.
"""

from collections.abc import Sequence
from pathlib import Path

from judge.audit.anchors import read_anchors
from judge.common.prompts import Prompts
from judge.common.storage import sha256
from judge.hearing.rubric import Criterion

_FOLDER = Path(__file__).parent / "format1_prompts"


def judge_hash(overrides: Path | None, criteria: Sequence[Criterion]) -> str:
    prompts = Prompts(overrides, _FOLDER)
    return sha256(prompts.render("judge/system.md.j2", criteria=criteria) + prompts.digest("judge", "shared"))


def auditor_hash(overrides: Path | None, own: Sequence[Criterion], replace_rubric: bool, anchors: Path | None) -> str:
    prompts = Prompts(overrides, _FOLDER)
    bundled = [] if replace_rubric else prompts.table("audit/rubric.toml")["criteria"]
    criteria = {entry["name"]: Criterion(**entry) for entry in bundled} | {each.name: each for each in own}
    system = prompts.render(
        "audit/system.md.j2", criteria=list(criteria.values()), anchors=read_anchors(anchors or _FOLDER / "anchors.csv")
    )
    return sha256(system + prompts.digest("audit", "shared"))
