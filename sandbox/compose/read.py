"""A task's compose file as Harbor would run it, in compose's own normal form, with no variable of the host's in it."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from sandbox.base import MAIN, Blueprint, BuildFailed
from sandbox.compose.access import files_read_outside, require_consent, settings_that_reach_the_host
from sandbox.compose.document import LOG_FOLDERS, LOG_ROOT, Document
from sandbox.docker.build_context import COMPOSE_FILE, uses_prebuilt
from sandbox.docker.command_line import plugin_env, plugin_version, run_docker
from sandbox.docker.host import KEEP_ALIVE, Host
from sandbox.lifetime import Lifetime

_READ_TIMEOUT_SEC = 120


def read_project(blueprint: Blueprint, root: Path, host: Host, life: Lifetime) -> Document:
    require_consent(blueprint, files_read_outside(root))
    with tempfile.TemporaryDirectory() as scratch:
        base, variables = Path(scratch, "base.json"), Path(scratch, "variables")
        base.write_text(json.dumps({"services": {MAIN: _base_service(blueprint)}}))
        # As a file, not as the process's environment, where a task's LD_PRELOAD or DOCKER_HOST would act on the host.
        variables.write_text(_dotenv({**blueprint.env, **_harbor_variables(blueprint, root, host)}), encoding="utf-8")
        args = ["compose", "--project-name=rehear", f"--project-directory={root}"]
        args += [f"--env-file={path}" for path in (root / ".env", variables) if path.is_file()]
        args += [f"--file={base}", f"--file={root / COMPOSE_FILE}", "config", "--format=json"]
        try:
            done = run_docker(args, plugin_env(), _READ_TIMEOUT_SEC, life)
        except subprocess.TimeoutExpired:
            raise BuildFailed(f"Compose could not read {root / COMPOSE_FILE} in {_READ_TIMEOUT_SEC} s.") from None
    if done.returncode:
        cause = done.stderr.strip() if plugin_version("compose") else "install the docker compose plugin."
        raise BuildFailed(f"Could not read {root / COMPOSE_FILE}: {cause}")
    project: Document = json.loads(done.stdout)
    if MAIN not in project["services"]:
        raise BuildFailed(f"{root / COMPOSE_FILE} turns the service {MAIN} off. Remove its `profiles`.")
    require_consent(blueprint, settings_that_reach_the_host(project, root))
    return project


def _base_service(blueprint: Blueprint) -> dict[str, Any]:
    source = {"image": "${PREBUILT_IMAGE_NAME}"} if uses_prebuilt(blueprint) else {"build": {"context": "."}}
    return {**source, "command": KEEP_ALIVE}


def _harbor_variables(blueprint: Blueprint, root: Path, host: Host) -> dict[str, str]:
    variables = {
        "CONTEXT_DIR": str(root),
        "MAIN_IMAGE_NAME": "rehear-main",
        "CPUS": str(blueprint.cpus or host.cpus),
        "MEMORY": f"{blueprint.memory_mb or 0}M",
    }
    if blueprint.image and uses_prebuilt(blueprint):
        variables["PREBUILT_IMAGE_NAME"] = blueprint.image
    for name, folder in LOG_FOLDERS.items():
        variables |= {f"ENV_{name}_PATH": f"/logs/{folder}", f"HOST_{name}_PATH": str(LOG_ROOT / folder)}
    return variables


def _dotenv(variables: dict[str, str]) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "$": "$$", "\n": "\\n", "\r": "\\r"})
    usable = {name: value for name, value in variables.items() if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)}
    return "".join(f'{name}="{value.translate(escapes)}"\n' for name, value in usable.items())
