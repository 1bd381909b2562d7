"""One small translator for each harness, from its tool calls to actions."""

from judge.replay.harnesses.translate import translate
from judge.replay.harnesses.user_mappings import ToolMap

__all__ = ["ToolMap", "translate"]
