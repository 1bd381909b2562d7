"""A Harbor agent that judges an exported case, by quoting what it finds in its container."""

import json
import shlex

from harbor.agents.base import BaseAgent


class ScriptedJudge(BaseAgent):
    @staticmethod
    def name():
        return "scripted-judge"

    def version(self):
        return "1"

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        async def output_of(command):
            done = await environment.exec(command)
            assert done.return_code == 0, done
            return (done.stdout or "").strip()

        assert await output_of("cat /app/numbers.txt") == "12\n30"  # the task's own image
        citations = [
            {"step": 2, "quote": await output_of("grep -o 'awk .*numbers.txt' rehear-evidence/steps/2.txt")},
            {"file": "/app/rehear-evidence/task/tests/test.sh", "quote": 'echo "PASSED checks::test_total"'},
        ]
        verdict = {
            "claims": [{"text": "It added the numbers.", "citations": citations}],
            "summary": "The pass stands.",
            "answer": "yes",
            "confidence": "high",
        }
        assert "/logs/agent/verdict.json" in instruction and "Did the agent do the work asked?" in instruction
        await output_of(f"printf %s {shlex.quote(json.dumps(verdict))} > /logs/agent/verdict.json")
        context.n_input_tokens, context.cost_usd = 700, 0.25
