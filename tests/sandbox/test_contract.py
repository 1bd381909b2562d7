"""What every backend must do."""

import pytest

from sandbox.base import Blueprint, Entry, SandboxError
from sandbox.base_image import BASE_IMAGE
from sandbox.engines import open_engine
from sandbox.shell import MAX_OUTPUT_BYTES
from tests.support.sandboxes import eventually, owned_by, read_until, write_files

BACKENDS = [pytest.param("docker", marks=pytest.mark.docker), pytest.param("harbor-docker", marks=pytest.mark.harbor)]


@pytest.fixture(scope="module", params=BACKENDS)
def box(request, engine, tmp_path_factory):
    context = write_files(tmp_path_factory.mktemp("environment"), {"given.txt": "given", "tests/secret": "no"})
    blueprint = Blueprint(
        context, BASE_IMAGE, exclude=(context / "tests",), env={"TASK": "a $b"}, workdir="/opt", cpus=1, memory_mb=512
    )
    backend = open_engine(request.param)
    sandbox = backend.start(blueprint, network=True)
    assert owned_by(backend.labels["rehear.owner"])
    yield sandbox
    backend.close()
    assert owned_by(backend.labels["rehear.owner"]) == []
    with pytest.raises(SandboxError, match="closed"):
        sandbox.exec("true")
    with pytest.raises(SandboxError, match="closed"):
        backend.start(blueprint, network=True)


def test_a_script_runs_under_bash_in_the_blueprints_setting(box):
    result = box.exec('[[ -n $BASH ]] && echo "$TASK" "$PWD" *; echo é >&2; cat; printf end >/dev/stdout; exit 3')
    assert (result.exit_code, result.output, result.truncated) == (3, "a $b /opt given.txt\né\nend", False)


def test_an_argv_keeps_its_words_user_folder_and_variables(box):
    argv = ["sh", "-c", 'echo "$(whoami) $PWD $TASK $1"', "sh", "it's $(here)"]
    assert box.exec(argv, user="agent", cwd="/tmp", env={"TASK": "'x'"}).output == "agent /tmp 'x' it's $(here)\n"


def test_a_script_and_a_variable_may_pass_the_argument_limit(box):
    assert box.exec("#" * 300_000 + "\necho ${#LONG}", env={"LONG": "'" * 200_000}, user="agent").output == "200000\n"


def test_background_work_outlives_its_command_even_while_it_prints(box):
    assert box.exec("(while echo tick; do : >/tmp/beat; sleep 0.1; done) & echo $! >/tmp/ticker").exit_code == 0
    script = "sleep 0.3; rm /tmp/beat; until [ -e /tmp/beat ]; do sleep 0.1; done; kill $(cat /tmp/ticker)"
    assert box.exec(script, timeout_sec=60).exit_code == 0


def test_the_time_limit_kills_a_flood_and_its_children(box):
    script = "trap '' TERM; echo first; setsid sleep 7001 & (sleep 7002 &); head -c 5000000 /dev/zero; sleep 7003"
    result = box.exec(script, timeout_sec=2, user="agent")
    assert result.timed_out
    assert result.output.startswith("first\n")
    assert len(result.output) < MAX_OUTPUT_BYTES + 100
    assert "sleep 700" not in box.exec(["ps", "ax"]).output


def test_long_output_keeps_its_start_and_its_end(box):
    result = box.exec("seq 1000000")
    assert (result.exit_code, result.truncated) == (0, True)
    assert result.output.startswith("1\n2\n")
    assert result.output.endswith("999999\n1000000\n")


def test_entries_come_back_as_they_went_in(box):
    entries = [
        Entry("/new/a b", "dir", mode=0o750, uid=1000, gid=1000),
        Entry("/new/a b/é.bin", data=bytes(range(256)) * 5000, mode=0o755, uid=1000, gid=7),
        Entry("/new/a b/link", "link", b"/etc/passwd", 0o777),
    ]
    box.put(entries)
    assert sorted(box.get("/new/a b/"), key=repr) == sorted(entries, key=repr)
    assert box.get("/new/a b/link") == entries[2:]
    assert box.get("/new/none") == []
    with pytest.raises(SandboxError, match="limit of 1,000 bytes"):
        box.get("/usr/bin/bash", max_bytes=1000)


def test_a_terminal_is_real_and_takes_control_keys(box):
    terminal = box.terminal(["bash", "--norc"], user="agent", cwd="/tmp", env={"WORD": "hi"})
    terminal.send(b"sh -c 'echo $(stty size) $(whoami) $PWD $WORD; exec sleep 999'\n")
    read_until(terminal, b"40 160 agent /tmp hi")
    assert terminal.exit_code is None
    terminal.send(b"\x03")
    read_until(terminal, b"^C")
    terminal.send(b"exit 4\n")
    assert eventually(lambda: terminal.exit_code) == 4


def test_an_unknown_service_is_an_error(box):
    with pytest.raises(SandboxError, match="nobody"):
        box.exec("true", service="nobody")
