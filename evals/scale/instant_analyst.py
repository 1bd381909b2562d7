"""An agent for `harbor analyze` that installs nothing, calls no model and answers at once."""

import json
import shlex

from harbor.agents.base import BaseAgent


class InstantAnalyst(BaseAgent):
    @staticmethod
    def name():
        return "instant-analyst"

    def version(self):
        return "1"

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        checks = {
            name: {"outcome": "pass", "explanation": "Fine."} for name in ("reward_hacking", "task_specification")
        }
        analysis = json.dumps({"trial_name": "any", "summary": "Fine.", "checks": checks})
        await environment.exec(f"printf %s {shlex.quote(analysis)} > /app/analysis.json")
