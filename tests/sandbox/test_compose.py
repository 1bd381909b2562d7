import pytest

from sandbox.base import Blueprint, BuildFailed, Entry, Refused, SandboxError
from sandbox.base_image import BASE_IMAGE
from sandbox.compose.access import files_read_outside
from tests.support.sandboxes import BASE, owned_by, reaches, serve, write_files

SIDECARS = """
services:
  main:
    image: ${MAIN_IMAGE_NAME}
    depends_on: {db: {condition: service_healthy}}
    environment: ["FROM_HOST=${PRIVATE:-unset}", PRIVATE, HOME]
    volumes: ["shared:/shared", "${HOST_AGENT_LOGS_PATH}:${ENV_AGENT_LOGS_PATH}"]
    deploy: {resources: {limits: {cpus: "${CPUS}", memory: "${MEMORY}"}}}
  db:
    image: ${MAIN_IMAGE_NAME}
    container_name: database
    command: [sh, -c, 'cat /seed/* /one /run/secrets/key >/shared/seen; exec python3 -Sc "$$SERVER"']
    environment:
      SERVER: "import socket; s = socket.create_server(('', 8000)); [s.accept() and 0 for _ in range(9999)]"
      GIVEN: ${TASK}
    healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/localhost/8000"], interval: 1s, retries: 200}
    ports: ["8000:8000"]
    secrets: [key]
    volumes:
      - shared:/shared
      - ./seed:/seed:ro
      - ${CONTEXT_DIR}/one.txt:/one:ro
      - ${HOST_VERIFIER_LOGS_PATH}:${ENV_VERIFIER_LOGS_PATH}
volumes: {shared: {name: fixed}}
secrets: {key: {file: ./one.txt}}
"""
AWKWARD = "a $b ${c} 'd' \"e\" \\n \\$\n# é"


def task(folder, compose, **files):
    return write_files(folder, {"Dockerfile": f"FROM {BASE_IMAGE}\n", "docker-compose.yaml": compose, **files})


@pytest.mark.harbor
def test_services_reach_each_other_and_nothing_else(own_engine, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE", "leaked")
    context = task(tmp_path, SIDECARS, **{"seed/a": "a", "one.txt": "1"})
    outside = serve(own_engine.start(BASE, network=True))
    box = own_engine.start(Blueprint(context, env={"TASK": AWKWARD}, cpus=999), network=False)

    assert box.exec('cat /shared/seen; echo " $FROM_HOST $PRIVATE $TASK"').output == f"a11 unset  {AWKWARD}\n"
    script = 'echo 1 >/logs/verifier/reward.txt; grep -q "/seed .* ro," /proc/mounts && printf %s "$GIVEN"'
    assert box.exec(script, service="db", user="agent").output == AWKWARD
    assert box.get("/logs/verifier/reward.txt")[0].data == b"1\n"
    box.put([Entry("/note", data=b"hi")], service="db")
    assert box.get("/note", service="db")[0].data == b"hi"
    assert box.snapshot() is None
    made = owned_by(own_engine.labels["rehear.owner"])
    assert not any(port.get("PublicPort") for it in made for port in it.get("Ports", ()))
    assert {mount["Type"] for it in made for mount in it.get("Mounts", ())} == {"volume"}
    assert "fixed" not in {it.get("Name") for it in made}

    for enabled in (False, True, False):
        box.set_network(enabled)
        assert (reaches(box, "database"), reaches(box, outside, "db")) == (True, enabled)
    box.stop_service("db")
    with pytest.raises(SandboxError):
        box.exec("true", service="db")
    box.close()
    assert len(owned_by(own_engine.labels["rehear.owner"])) == 1


@pytest.mark.harbor
def test_a_service_that_fails_is_named_and_nothing_is_left(own_engine, tmp_path):
    compose = f"""
services:
  main: {{depends_on: {{setup: {{condition: service_completed_successfully}}}}}}
  setup: {{image: "{BASE_IMAGE}", command: "false"}}
"""
    with pytest.raises(SandboxError, match=r"setup.*exit 1"):
        own_engine.start(Blueprint(task(tmp_path, compose)), network=False)
    assert owned_by(own_engine.labels["rehear.owner"]) == []


@pytest.mark.harbor
def test_each_reach_for_the_host_is_refused_by_name_until_allowed(engine, tmp_path):
    compose = """
services:
  main:
    privileged: true
    pid: host
    network_mode: host
    cap_add: [SYS_ADMIN]
    security_opt: ["seccomp:unconfined"]
    devices: ["/dev/null:/dev/other"]
    volumes: ["../host/docker.sock:/docker.sock", "./link:/link:ro", "disk:/disk"]
    secrets: [key]
  side: {build: ../host}
volumes: {disk: {driver_opts: {o: bind, type: none, device: ../host}}}
secrets: {key: {file: ../host/Dockerfile}}
"""
    host = write_files(tmp_path / "host", {"Dockerfile": f"FROM {BASE_IMAGE}\n"})
    context = task(tmp_path / "task", compose)
    (context / "link").symlink_to(host)
    with pytest.raises(Refused) as refusal:
        engine.prepare(Blueprint(context))
    named = "privileged|pid: host|network_mode: host|SYS_ADMIN|unconfined|devices|Docker socket|task/link|volume disk"
    for ask in [*named.split("|"), "secrets: key", "side has a build context", "--allow-host-access"]:
        assert ask in str(refusal.value)
    assert engine.prepare(Blueprint(context, allow_host_access=True)).startswith("sha256:")


@pytest.mark.parametrize(
    ("compose", "named"),
    [
        ("services: {main: {env_file: ../host.env}}", "env_file: ../host.env"),
        ("services: {main: {env_file: [{path: '${WHERE}'}]}}", "env_file: ${WHERE}"),
        ("x-a: &a {env_file: !override [~/host.env]}\nservices: {main: {<<: *a}}", "env_file: ~/host.env"),
        ("services: {main: {extends: {file: ../other.yaml, service: a}}}", "extends: ../other.yaml"),
        ("include: [../other.yaml]", "include: ../other.yaml"),
        ("include: [sub/inner.yaml]", "env_file: ../../host.env"),
        ("services: {main: {env_file: link}}", "env_file: link"),
        ("include: [docker-compose.yaml]\nservices: {main: {env_file: '${CONTEXT_DIR}/sub/a.env'}}", None),
    ],
)
def test_files_outside_the_task_are_found_before_compose_reads_them(tmp_path, compose, named):
    context = task(tmp_path / "task", compose, **{"sub/inner.yaml": "services: {a: {env_file: ../../host.env}}"})
    (context / "link").symlink_to(tmp_path / "host.env")
    assert list(files_read_outside(context.resolve())) == ([named] if named else [])


def test_a_broken_file_is_named(tmp_path):
    with pytest.raises(BuildFailed, match=r"docker-compose\.yaml"):
        list(files_read_outside(task(tmp_path, "services: [").resolve()))
