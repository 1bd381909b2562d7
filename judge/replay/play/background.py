"""Commands that go on while the agent does other things."""

import shlex
from dataclasses import dataclass, replace

from judge.replay.actions import Poll, Seen, Start
from judge.replay.compare.command_output import compare
from judge.replay.play.agent_account import AgentAccount, launch_line
from judge.replay.play.playback import Comparison
from judge.replay.play.processes import Group
from judge.replay.play.terminal import Console, mark_format, new_token

# Children left in the background must outlive the job's terminal, and an interrupt must not cost the job its mark.
_WRAPPER = "trap '' HUP; trap : INT; {{ trap : INT; ( {launch} ) {streams}; printf '{mark}' $? 1; }}{pipe}"
_THROUGH_PIPE = " | (trap '' INT; exec cat)"


@dataclass
class _Job:
    console: Console
    outlives_agent: bool
    output: str = ""

    def done(self) -> bool:
        return self.console.marks > 0


class Jobs:
    def __init__(self, place: AgentAccount) -> None:
        self._place = place
        self._jobs: dict[str, _Job] = {}

    def start(self, action: Start, patience_sec: float) -> Comparison | None:
        token = new_token()
        script = _WRAPPER.format(
            launch=launch_line(action.run),
            streams="2>&1 </dev/null" if action.streams == "none" else "2>&1",
            mark=mark_format(token),
            pipe="" if action.streams == "terminal" else _THROUGH_PIPE,
        )
        if self._place.moved_to:
            script = f"cd {shlex.quote(self._place.moved_to)} 2>/dev/null; {script}"
        self._end(action.job)
        self._jobs[action.job] = job = _Job(Console(self._place, token, script, action.run.env), action.outlives_agent)
        return self._look(job, action.run.seen, patience_sec)

    def poll(self, action: Poll, patience_sec: float) -> Comparison | None:
        job = self._jobs.get(action.job)
        if job is None:
            return Comparison(f"no command was started as {action.job}", hard=True)
        job.console.send(action.keys)
        return self._look(job, action.seen, patience_sec)

    def kill(self, name: str) -> None:
        if job := self._jobs.get(name):
            job.console.kill()

    def close(self) -> list[str]:
        notes = []
        for name, job in self._jobs.items():
            if not job.console.wait(job.done, 0) and not (job.outlives_agent and job.console.front().serves):
                job.console.kill()
                job.console.wait(lambda: False, 10)
                notes.append(f"The background command {name} was still running when the agent ended, and was stopped.")
        return notes

    def _end(self, name: str) -> None:
        if name in self._jobs and not self._jobs[name].done():
            self.kill(name)

    def _look(self, job: _Job, seen: Seen, patience_sec: float) -> Comparison | None:
        finished = seen.ending == "finished"
        seconds = patience_sec if finished else min(seen.seconds or 0, patience_sec)
        in_time = job.console.wait(job.done, seconds, None if finished else _resting)
        job.output = (job.output + job.console.take())[-(2**21) :]
        if finished and not in_time:
            job.console.kill()
            return Comparison(f"still running after {seconds:.0f} s; the recorded command finished", hard=True)
        comparison = compare(replace(seen, partial=True), job.output, job.console.status if job.done() else None)
        # A job that is only behind the recorded one has not yet shown a difference.
        behind = not job.done() and comparison is not None and comparison.difference and not comparison.hard
        return None if behind else comparison


def _resting(front: Group) -> bool:
    return front.awaits_keys or front.serves
