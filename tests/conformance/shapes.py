"""Shapes of task. In each, the gold solution does two things, the scripted agent does the first, and nop neither.

Besides its checks, every verifier prints what it sees around it as names of tests, so that any difference between
Harbor's container and Rehear's is a difference in per-test results.
"""

from dataclasses import dataclass, field

from tests.support.harbor import QUICK_BASE

PREBUILT_IMAGE = "rehear-conformance:1"
DOCKERFILE = QUICK_BASE + "WORKDIR /app\n"
SEPARATE = '[verifier]\nenvironment_mode = "separate"\n'
_VERIFIER = """#!/bin/sh
n=0
seen() {{ echo "PASSED seen::$1[$(eval "$2" 2>/dev/null | tr -s ' \\n' ,)]"; }}
check() {{ if eval "$2" 2>/dev/null; then n=$((n + 1)); echo "PASSED work::$1"; else echo "FAILED work::$1"; fi; }}
seen who 'id -u; id -g; pwd; echo $HOME'
seen given 'ls -d /logs/*/ /solution/* /tests/*'
seen files 'find /app /srv /logs/artifacts -type f -size +0 -printf "%p:%m:%U\\n" | sort'
seen variables 'env | grep ^SHAPE_ | sort'
check first {first}
check second {second}
{reward}
"""
_SHARE = 'awk "BEGIN {print $n / 2}" > /logs/verifier/reward.txt'


def verifier(first="test -s /app/a", second="test -s /app/b", reward=_SHARE):
    return _VERIFIER.format(first=f"'{first}'", second=f"'{second}'", reward=reward)


def work(first="echo 1 > /app/a", second="echo 2 > /app/b", *, folder="", **checks):
    return {
        f"{folder}instruction.md": f"$ {first}\n",
        f"{folder}solution/solve.sh": f"#!/bin/bash\n{first}\n{second}\n",
        f"{folder}tests/test.sh": verifier(*checks.pop("checks", ()), **checks),
    }


def step(name, **details):
    made = {"first": f"echo 1 > /app/{name}a", "second": f"echo 2 > /app/{name}b"}
    made |= {"checks": (f"test -s /app/{name}a", f"test -s /app/{name}b")}
    return work(folder=f"steps/{name}/", **made | details)


@dataclass(frozen=True)
class Shape:
    toml: str = ""
    files: dict = field(default_factory=work)
    dockerfile: str | None = DOCKERFILE
    rewards: tuple = (1, 0.5, 0)  # of the oracle, the scripted agent and nop

    def all_files(self):
        return {"task.toml": self.toml, "environment/Dockerfile": self.dockerfile} | self.files


# Harbor needs bash in `main`, so the image with only sh is the sidecar's. 1B58 is its port.
_ONLY_SH = QUICK_BASE + "RUN cp -L /usr/bin/sh /tmp/sh && rm /usr/bin/bash /usr/bin/sh && mv /tmp/sh /usr/bin/sh\n"
_SIDECAR = """
services:
  main:
    depends_on:
      store: {condition: service_healthy}
  store:
    build: store
    command: [python3, -Sc, "import socket\\ns = socket.create_server(('', 7000))\\nwhile True:\\n  c = s.accept()[0]; open('/tmp/got', 'ab').write(c.makefile('rb').readline()); c.close()"]
    healthcheck: {test: [CMD, grep, -q, ":1B58 ", /proc/net/tcp], interval: 500ms, retries: 600}
"""  # noqa: E501
_SEND = "exec 3<>/dev/tcp/store/7000; echo {} >&3; cat <&3"

SHAPES = {
    "workdir": Shape(
        '[environment]\nworkdir = "/srv"\n',
        work("echo 1 > a", "echo 2 > b", checks=("test -s /srv/a", "test -s b")),
        QUICK_BASE + "WORKDIR /srv\nWORKDIR /app\n",
    ),
    "non-root": Shape(
        '[agent]\nuser = "agent"\n[verifier]\nuser = "root"\n',
        work("id -u > /app/a; touch /etc/mine", checks=("grep -qx 1000 /app/a", "test -s /app/b -a ! -e /etc/mine")),
        DOCKERFILE + "RUN chown agent /app\n",
    ),
    "variables": Shape(
        '[environment.env]\nSHAPE_ALL = "all"\n[solution.env]\nSHAPE_GOLD = "gold"\n'
        '[verifier.env]\nSHAPE_HOST = "${FROM_HOST}"\nSHAPE_DEFAULT = "${NOT_SET:-a b}"\n',
        work(
            'echo "$SHAPE_ALL$SHAPE_HOST" > /app/a',
            'echo "$SHAPE_GOLD" > /app/b',
            checks=('grep -qx all /app/a && test "$SHAPE_HOST" = given', "grep -qx gold /app/b"),
        ),
        DOCKERFILE + "ENV SHAPE_IMAGE=image SHAPE_ALL=hidden\n",
    ),
    "reward-keys": Shape(
        files=work(
            reward="echo 0.9 > /logs/verifier/reward.txt\n"
            'awk "BEGIN {print \\"{\\\\\\"reward\\\\\\":\\", $n / 2, \\", \\\\\\"checks\\\\\\": $n}\\"}"'
            " > /logs/verifier/reward.json"
        )
    ),
    "prebuilt": Shape(
        f'[environment]\ndocker_image = "{PREBUILT_IMAGE}"\n',
        work("cp /app/seed /app/a") | {"environment/seed": "uploaded beside the image"},
        None,
    ),
    "buildkit": Shape(
        files=work("cp /app/seed /app/a") | {"environment/seed": "sown"},
        dockerfile=DOCKERFILE + "RUN --mount=type=bind,target=/context cp /context/seed /app/seed\n",
    ),
    "health-check": Shape(
        '[environment.healthcheck]\ncommand = "test -s /tmp/ready"\ninterval_sec = 0.3\nretries = 400\n',
        work("cp /tmp/ready /app/a"),
        DOCKERFILE + 'ENTRYPOINT ["sh", "-c", "(sleep 2; echo up > /tmp/ready) & exec \\"$@\\"", "-"]\n',
    ),
    "left-running": Shape(
        files=work("setsid sleep 3000 >/dev/null 2>&1 &", checks=('pgrep -fx "sleep 3000" >/dev/null',)),
    ),
    "separate-verifier": Shape(
        'artifacts = ["/app/a", {source = "/app/out", exclude = ["*.tmp"]}]\n'
        + SEPARATE
        + '[[verifier.collect]]\ncommand = "mkdir -p /app/out; cp /app/b /app/out/hooked"\n',
        work(
            "echo 1 | tee /app/a /app/left /logs/artifacts/note; mkdir /app/out; echo x > /app/out/x.tmp",
            checks=("test -s /app/a -a ! -e /app/left -a ! -e /app/out/x.tmp", "test -s /app/out/hooked"),
        )
        | {"tests/Dockerfile": DOCKERFILE + "COPY test.sh /tests/\n"},
    ),
    "sidecar": Shape(
        'artifacts = [{source = "/tmp/dump", service = "store"}]\n'
        + SEPARATE
        + '[[verifier.collect]]\ncommand = "cp /tmp/got /tmp/dump"\nservice = "store"\n',
        work(_SEND.format("one"), _SEND.format("two"), checks=("grep -q one /tmp/dump", "grep -q two /tmp/dump"))
        | {"environment/docker-compose.yaml": _SIDECAR, "environment/store/Dockerfile": _ONLY_SH}
        | {"tests/Dockerfile": DOCKERFILE + "COPY test.sh /tests/\n"},
    ),
    "steps": Shape(
        '[[steps]]\nname = "one"\nmin_reward = 0.5\n[[steps]]\nname = "two"\n',
        step("one")
        | step("two", first="cat /app/onea /app/set > /app/twoa", second="true", checks=("test -s /app/twoa", "false"))
        | {"steps/two/workdir/setup.sh": "echo set > /app/set\n", "tests/shared.txt": "for every step"},
        rewards=(0.75, 0.5, 0),
    ),
    "git": Shape(dockerfile=DOCKERFILE + "RUN chown agent /app\nUSER agent\n"),
}
# Harbor can build this only on Docker 23 or later.
HEREDOC = Shape(
    files=work("/usr/local/bin/make-a"),
    dockerfile=DOCKERFILE + "COPY --chmod=755 <<EOF /usr/local/bin/make-a\n#!/bin/sh\ncp /app/seed /app/a\nEOF\n"
    "RUN <<EOF\necho sown > /app/seed\nEOF\n",
)
