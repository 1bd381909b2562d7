"""What the evals share: jobs with known verdicts, a loopback judge, measured processes and the bare docker SDK."""

import io
import os
import re
import subprocess
import tarfile
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sandbox.docker.client import connect
from tests.support.cli import COMMAND, clean_env
from tests.support.fixtures import SUM_COMMAND, SUM_TEST, make_trial
from tests.support.model_servers import call

_MARK = re.compile(r"case-(\d+)")


def make_case(job: Path, task: Path, number: int, more_steps=()) -> Path:
    """Even numbers are true passes, and odd ones true failures. The number shows in the judge's brief."""
    work = "echo 41 > /app/total.txt" if number % 2 else SUM_COMMAND
    steps = [f": case-{number}; {work}", *more_steps]
    return make_trial(job / f"trial_{number}", task, steps, 1 - number % 2, files={"trial.log": ""})


def number_in(seen) -> int:
    return int(_MARK.search(seen.brief)[1])


def right_verdict(seen):
    number = number_in(seen)
    claims = [{"text": "It wrote the total.", "citations": [{"step": 2, "quote": f": case-{number};"}]}]
    failure = {"miss": "far", "hypothesis": "It guessed."} if number % 2 else {}
    return call("submit", answer="yes", summary=f"About {number}.", confidence="high", claims=claims, **failure)


@dataclass(frozen=True)
class Cost:
    seconds: float
    own_cpu: float  # the process and its children, without the Docker engine's
    machine_cpu: float  # everything; it means something only on an otherwise idle machine
    peak_mb: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s; CPU {self.own_cpu:5.1f} s in the command, {self.machine_cpu:5.1f} s in all"


def _machine_cpu() -> float:
    user, nice, system, _idle, _wait, irq, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + soft) / os.sysconf("SC_CLK_TCK")


class Process:
    """A command, measured. Its output goes to a pipe, which a limit on file size does not touch."""

    def __init__(self, argv, env=None, cwd=None):
        self._began, self._cpu_before, self._peak_mb = time.perf_counter(), _machine_cpu(), 0.0
        self.cost, self.code, self.output = None, None, ""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self._popen = subprocess.Popen([*map(str, argv)], env=clean_env(env), cwd=cwd, **pipes)
        self.pid = self._popen.pid
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self._popen.stdout as lines:
            for line in lines:
                self.output += line

    def is_running(self) -> bool:
        if self.code is None:
            # ru_maxrss would count the memory of the process that started it.
            with suppress(OSError, TypeError):
                status = Path(f"/proc/{self.pid}/status").read_text()
                self._peak_mb = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
            ended, status, usage = os.wait4(self.pid, os.WNOHANG)
            if ended:
                self.code = self._popen.returncode = os.waitstatus_to_exitcode(status)
                seconds, cpu = time.perf_counter() - self._began, usage.ru_utime + usage.ru_stime
                self.cost = Cost(seconds, cpu, _machine_cpu() - self._cpu_before, self._peak_mb)
                self._reader.join(10)
        return self.code is None

    def until(self, condition) -> bool:
        """False if the process ended first."""
        while self.is_running():
            if condition():
                return True
            time.sleep(0.03)
        return False

    def send(self, signal):
        if self.is_running():
            os.kill(self.pid, signal)

    def finish(self, *codes) -> Cost:
        self.until(lambda: False)
        if self.code not in (codes or (0,)) or "Traceback" in self.output:
            raise AssertionError(f"exit status {self.code}\n{self.output[-4000:]}")
        return self.cost


def start_judge(job: Path, run: Path, server, *flags, env=None) -> Process:
    arguments = ["judge", job, "-o", run, "-m", server.model, "--offline", *flags]
    return Process([*COMMAND, *arguments], server.env | (env or {}), cwd=run.parent)


def containers_of(pid: int, *, stopped_too: bool = True) -> list[str]:
    with connect() as api:
        return [each["Id"] for each in api.containers(all=stopped_too, filters={"label": f"rehear.pid={pid}"})]


@contextmanager
def container_events(*kinds):
    """A list that fills with the engine's events of these kinds."""
    with connect() as api:
        found, stream = [], api.events(decode=True, filters={"type": "container", "event": list(kinds)})

        def collect():
            with suppress(Exception):  # closing the stream breaks off its read
                for event in stream:
                    found.append(event)

        threading.Thread(target=collect, daemon=True).start()
        try:
            yield found
        finally:
            stream.close()


def made_by(process: Process, events) -> int:
    return sum(event["Actor"]["Attributes"].get("rehear.pid") == str(process.pid) for event in events)


def bare_sdk(task: Path, containers: int, at_once: int) -> Cost:
    """Start, solve, copy the test in, verify and remove, with nothing else. The image is built beforehand."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        member = tarfile.TarInfo("tests/test.sh")
        member.size = len(SUM_TEST)
        archive.addfile(member, io.BytesIO(SUM_TEST.encode()))

    def one(_):
        config = api.create_host_config(network_mode="none")
        container = api.create_container(image, ["sleep", "infinity"], host_config=config)["Id"]
        try:
            api.start(container)
            api.exec_start(api.exec_create(container, ["bash", "-c", SUM_COMMAND]))
            api.put_archive(container, "/", packed.getvalue())
            verify = "mkdir -p /logs/verifier && bash /tests/test.sh"
            assert b"PASSED" in api.exec_start(api.exec_create(container, ["bash", "-c", verify]))
        finally:
            api.remove_container(container, force=True)

    with connect() as api:
        image = f"rehear-eval:{uuid.uuid4().hex[:12]}"
        list(api.build(str(task / "environment"), tag=image, rm=True, labels={"rehear.eval": image}))
        try:
            began, own, machine = time.perf_counter(), time.process_time(), _machine_cpu()
            with ThreadPoolExecutor(at_once) as pool:
                list(pool.map(one, range(containers)))
            return Cost(time.perf_counter() - began, time.process_time() - own, _machine_cpu() - machine)
        finally:
            api.remove_image(image, noprune=True)


@contextmanager
def scratch_folder():
    from sandbox.base_image import ensure_base_image

    ensure_base_image()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start", flush=True)
    with tempfile.TemporaryDirectory(prefix="rehear-eval-") as folder:
        yield Path(folder)
