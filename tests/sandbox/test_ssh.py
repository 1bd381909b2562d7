"""An engine at ssh://, behind a stand-in for ssh that runs the remote command here."""

import os

import pytest

from sandbox.base import EngineUnavailable, Entry
from sandbox.docker.engine import DockerEngine
from sandbox.docker.ssh import ssh_command
from tests.support.sandboxes import BASE, read_until


@pytest.mark.docker
def test_commands_files_and_terminals_go_through_ssh(engine, tmp_path, monkeypatch):
    real = os.environ.get("DOCKER_HOST", "")
    ssh = tmp_path / "ssh"
    ssh.write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/asked\nDOCKER_HOST={real} exec docker system dial-stdio\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("DOCKER_HOST", "ssh://me@engine.invalid:2222")
    remote = DockerEngine()
    try:
        box = remote.start(BASE, network=False)
        box.put([Entry("/given", data=b"42")])
        assert box.exec("cat /given | tee /made").output == "42"
        assert box.get("/made")[0].data == b"42"
        terminal = box.terminal(["sh"])
        terminal.send(b"echo $((6 * 7))x\n")
        read_until(terminal, b"42x")
    finally:
        remote.close()
    assert (tmp_path / "asked").read_text().endswith("-l me -p 2222 -- engine.invalid docker system dial-stdio\n")


@pytest.mark.parametrize("address", ["ssh://", "ssh://host:port", "ssh://me:secret@host", "ssh://host/path"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(EngineUnavailable, match="ssh://USER@HOST:PORT") as refusal:
        ssh_command(address)
    assert "secret" not in str(refusal.value)
