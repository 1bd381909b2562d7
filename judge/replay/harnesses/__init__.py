"""One small translator for each harness, from its tool calls to actions."""

from judge.replay.harnesses.mapped import ToolMap
from judge.replay.harnesses.table import translate

__all__ = ["ToolMap", "translate"]
