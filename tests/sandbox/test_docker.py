import os
import pty
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from sandbox.base import Blueprint, Change, EngineUnavailable, Entry, Refused, SandboxError
from sandbox.base_image import BASE_IMAGE
from sandbox.docker import cleanup as ownership
from sandbox.docker.client import connect
from sandbox.docker.engine import DockerEngine
from sandbox.doctor import diagnose
from tests.support.sandboxes import BASE, eventually, owned_by, reaches, serve, write_files

pytestmark = pytest.mark.docker

STARTS_A_SANDBOX = f"""
import sys
from sandbox.base import Blueprint
from sandbox.docker.engine import DockerEngine
engine = DockerEngine()
sandbox = engine.start(Blueprint(image="{BASE_IMAGE}"), network=False)
print(engine.labels["rehear.owner"], flush=True)
sys.exit(sandbox.attach("agent", "/tmp"))
"""


def test_the_network_is_cut_then_granted_then_cut_in_one_container(own_engine):
    outside = serve(own_engine.start(BASE, network=True))
    box = own_engine.start(BASE, network=False)
    serve(box)
    assert box.exec("ls /sys/class/net").output.count("eth") == 0
    for enabled in (False, True, False):
        box.set_network(enabled)
        assert reaches(box, outside) == enabled
        assert reaches(box, "$HOSTNAME")


def test_limits_are_set_and_nothing_of_the_host_is_shared(own_engine):
    own_engine.start(replace(BASE, cpus=9999, memory_mb=256), network=False)
    with connect() as api:
        (found,) = owned_by(own_engine.labels[ownership.OWNER])
        container, cpus = api.inspect_container(found["Id"]), api.info()["NCPU"]
    limits = container["HostConfig"]
    assert (limits["NanoCpus"], limits["Memory"], limits["PidsLimit"]) == (cpus * 10**9, 256 * 2**20, 4096)
    assert not limits["Privileged"]
    assert container["Mounts"] == []


def test_snapshots_are_independent_and_changes_add_up_across_them(own_engine):
    box = own_engine.start(BASE, network=False)
    box.exec("echo 1 >/kept; echo 2 >/gone; rm /usr/bin/tac; sleep 999 & echo $! >/dev/shm/pid")
    assert box.snapshot() is None
    box.exec("kill $(cat /dev/shm/pid)")
    snapshot = box.snapshot()
    box.exec("echo later >/kept")
    copy = snapshot.start(network=False)
    snapshot.close()
    assert copy.exec("cat /kept; rm /gone; touch /new").output == "1\n"
    changes = set(copy.changes())
    assert {Change("/kept", "added"), Change("/new", "added"), Change("/usr/bin/tac", "deleted")} <= changes
    assert "/gone" not in {change.path for change in changes}
    assert copy.image_id == box.image_id
    copy.close()
    box.close()
    assert owned_by(own_engine.labels[ownership.OWNER]) == []


def test_an_entrypoint_runs_first_and_rules_out_snapshots(own_engine, tmp_path):
    entrypoint = """ENTRYPOINT ["sh", "-c", "sleep 0.3; touch /up; [ ! \\"$FAIL\\" ] && exec \\"$@\\"", "sh"]"""
    context = write_files(tmp_path, {"Dockerfile": f"FROM {BASE_IMAGE}\n{entrypoint}\n"})
    box = own_engine.start(Blueprint(context), network=False)
    assert box.get("/up")
    assert box.snapshot() is None
    with pytest.raises(SandboxError, match="exited with code 1"):
        own_engine.start(Blueprint(context, env={"FAIL": "1"}), network=False)


def test_odd_commands_and_images(own_engine):
    box = own_engine.start(BASE, network=False)
    assert box.exec("trap 'kill 0' EXIT; echo kept").output == "kept\n"
    assert box.exec("true", cwd="/missing").exit_code not in (0, None)
    assert box.get("/etc/passwd/below") == []
    box.put([Entry("/a", data=b"same")])
    box.exec("mkdir /d; ln /a /d/1; ln /a /d/2; mkfifo /d/3; rm /usr/bin/bash /usr/bin/cat")
    assert {entry.path: entry.data for entry in box.get("/d")} == {"/d": b"", "/d/1": b"same", "/d/2": b"same"}
    assert box.exec("#" * 200_000 + "\necho only sh").output == "only sh\n"
    with pytest.raises(SandboxError, match="stopped"):
        box.exec("kill -9 -1; sleep 99")


def test_closing_from_another_thread_ends_calls_and_removes_everything(own_engine):
    box = own_engine.start(BASE, network=False)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(box.exec, "touch /begun; sleep 999")
        eventually(lambda: box.get("/begun"))
        starting = [pool.submit(own_engine.start, BASE, network=False) for _ in range(3)]
        own_engine.close()
        assert isinstance(running.exception(), SandboxError)
    assert all(isinstance(start.exception(), SandboxError | None) for start in starting)
    assert owned_by(own_engine.labels[ownership.OWNER]) == []


def test_leftovers_of_a_killed_process_are_swept_but_not_before(engine):
    command = [sys.executable, "-c", STARTS_A_SANDBOX]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        owner = process.stdout.readline().strip()
        DockerEngine().close()
        alive = owned_by(owner)
        process.kill()
    assert alive
    DockerEngine().close()
    eventually(lambda: not owned_by(owner))  # another test's engine may be in the middle of removing it


def test_attach_joins_the_users_terminal_and_exit_cleans_up(engine):
    keyboard, tty = pty.openpty()
    with subprocess.Popen([sys.executable, "-c", STARTS_A_SANDBOX], stdin=tty, stdout=subprocess.PIPE) as process:
        os.write(keyboard, b"echo $(whoami) in $PWD; exit 5\n")
        printed = process.stdout.read().decode()
    os.close(keyboard)
    os.close(tty)
    assert "agent in /tmp" in printed
    assert process.returncode == 5
    assert owned_by(printed.split()[0]) == []


def test_a_missing_gpu_is_refused_by_name(own_engine, monkeypatch):
    monkeypatch.setattr(own_engine, "_host", replace(own_engine._host, has_gpus=False))
    with pytest.raises(Refused, match="2 GPU"):
        own_engine.prepare(replace(BASE, gpus=2))


def test_doctor_finds_the_engine_or_says_what_to_install(monkeypatch):
    found = {finding.check: finding for finding in diagnose()}
    assert found.keys() == {"engine", "disk", "compose", "buildx"}
    assert found["engine"].status == "ok"
    monkeypatch.setenv("DOCKER_HOST", f"unix:///tmp/{uuid.uuid4().hex}.sock")
    monkeypatch.setenv("PATH", "")
    assert [(it.status, "Install" in it.remedy) for it in diagnose()] == [("error", True), *[("warning", True)] * 2]
    with pytest.raises(EngineUnavailable, match="Install Docker"):
        DockerEngine()
