"""A small image for the bundled examples, packed from the host's own shell and Python so that no registry is needed."""

import compileall
import io
import os
import py_compile
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

import docker

from sandbox.base import BuildFailed
from sandbox.docker.client import connect, engine_errors, host_lock

BASE_IMAGE = "rehear-base:1"

_PROGRAMS = """
    bash sh find xargs grep egrep fgrep sed awk tar gzip gunzip zcat diff cmp patch git ps pgrep kill hostname setsid
    which [ base64 basename cat chgrp chmod chown cksum comm cp cut date dd df dirname du echo env expand expr false
    fmt fold groups head id install join ln ls md5sum mkdir mkfifo mktemp mv nice nl nohup nproc od paste printenv
    printf pwd readlink realpath rm rmdir seq sha1sum sha256sum sha512sum shuf sleep sort split stat stty sync tac tail
    tee test timeout touch tr true truncate tsort tty uname uniq unlink wc whoami yes
"""
_LEFT_OUT = """
    site-packages dist-packages __pycache__ test tests idlelib tkinter turtledemo turtle.py ensurepip lib2to3 pydoc_data
    config-* sitecustomize.py EXTERNALLY-MANAGED _tkinter* _test* _ctypes_test* *.a *.pyc *.orig
"""
_TEXT_FILES = {
    "etc/passwd": "root:x:0:0:root:/root:/bin/bash\nagent:x:1000:1000:agent:/home/agent:/bin/bash\n",
    "etc/group": "root:x:0:\nagent:x:1000:\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}
_FOLDERS = "etc home/agent opt root run tmp usr/bin usr/local/bin usr/share/git-core/templates var/tmp"
_SETTINGS = ["ENV PATH=/usr/local/bin:/usr/bin:/bin", "ENV LANG=C.UTF-8", 'CMD ["bash"]']
_FROM_REGISTRY = b"""FROM python:3.12-slim
RUN apt-get update && apt-get install -y --no-install-recommends git procps && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 --shell /bin/bash agent
CMD ["bash"]
"""


def ensure_base_image() -> None:
    """Make BASE_IMAGE unless the engine has it."""
    with connect() as api, engine_errors(f"make the image {BASE_IMAGE}"), host_lock("base-image"):
        if api.images(BASE_IMAGE, quiet=True):
            return
        if sys.platform == "linux":
            _import_from_host(api)
        else:
            _build_from_registry(api)


def pack_root(root: Path) -> None:
    """Fill the folder `root` with the image's files."""
    for folder in _FOLDERS.split():
        (root / folder).mkdir(parents=True, exist_ok=True)
    for name, text in _TEXT_FILES.items():
        (root / name).write_text(text)
    (root / "bin").symlink_to("usr/bin")
    if (locale := Path("/usr/lib/locale/C.utf8")).is_dir():
        shutil.copytree(locale, root / locale.relative_to("/"))
    _pack_libraries(root, _pack_programs(root) + _pack_python(root))


def _build_from_registry(api: docker.APIClient) -> None:
    for event in api.build(fileobj=io.BytesIO(_FROM_REGISTRY), tag=BASE_IMAGE, forcerm=True, decode=True):
        if "error" in event:
            raise BuildFailed(f"Could not build {BASE_IMAGE} from python:3.12-slim: {event['error']}")


def _import_from_host(api: docker.APIClient) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, archive = Path(scratch, "root"), Path(scratch, "root.tar")
        pack_root(root)
        with tarfile.open(archive, "w") as tar:
            tar.add(root, ".", filter=_with_image_ownership)
        reply = api.import_image_from_file(str(archive), repository=BASE_IMAGE, changes=_SETTINGS)
    if not api.images(BASE_IMAGE, quiet=True):
        raise BuildFailed(f"The engine did not take the image {BASE_IMAGE}: {reply}")


def _with_image_ownership(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 1000 if member.name == "./home/agent" else 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    member.mode = {"./tmp": 0o1777, "./var/tmp": 0o1777, "./root": 0o700}.get(member.name, member.mode)
    return member


def _pack_programs(root: Path) -> list[Path]:
    # The system's copies come first: those earlier on PATH are often wrappers or need files of their own.
    search = os.pathsep.join(["/usr/bin", "/bin", os.environ.get("PATH", "")])
    packed: dict[Path, str] = {}
    for name in _PROGRAMS.split():
        found = shutil.which(name, path=search)
        if found is None:
            continue
        source = Path(found).resolve()
        if source in packed:
            (root / "usr/bin" / name).symlink_to(packed[source])
        else:
            shutil.copy(source, root / "usr/bin" / name)
            packed[source] = name
    return list(packed)


def _pack_python(root: Path) -> list[Path]:
    name = f"python{sysconfig.get_config_var('VERSION')}"
    executable = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    shutil.copy(executable, root / "usr/local/bin" / name)
    for alias in ("python3", "python"):
        (root / "usr/local/bin" / alias).symlink_to(name)
    (root / "usr/bin/python3").symlink_to(f"../local/bin/{name}")

    stdlib = Path(sysconfig.get_path("stdlib"))
    target = root / "usr/local" / sys.platlibdir / stdlib.name
    shutil.copytree(stdlib, target, ignore=shutil.ignore_patterns(*_LEFT_OUT.split()), ignore_dangling_symlinks=True)
    (target / "site-packages").mkdir()
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(target, quiet=2, stripdir=str(root), prependdir="/", invalidation_mode=unchecked)
    return [executable, *(stdlib / module.relative_to(target) for module in target.glob("lib-dynload/*.so"))]


def _pack_libraries(root: Path, binaries: list[Path]) -> None:
    """Put libraries beside libc, where the loader looks by default; those Python brought also keep their place."""
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
    libraries = sorted({Path(os.path.normpath(path)) for path in re.findall(r"=> (/.*) \(0x", listing)})
    loaders = {Path(path) for path in re.findall(r"^\t(/\S+) ", listing, re.MULTILINE)}
    system = next((path.parent for path in libraries if path.name.startswith("libc.")), Path("/lib"))
    # These are opened at run time, so ldd does not list them.
    libraries += [path for name in ("files", "dns") for path in system.glob(f"libnss_{name}.so.2")]
    libraries += [*system.glob("libgcc_s.so.1"), *system.glob("libresolv.so.2")]

    prefix = Path(sys.base_prefix).resolve()
    own = [path for path in libraries if prefix != Path("/usr") and path.parent.resolve().is_relative_to(prefix)]
    places = {system / path.name: path for path in own}
    places |= {system / path.name: path for path in libraries if path not in own}
    places |= {Path("/usr/local") / path.parent.resolve().relative_to(prefix) / path.name: path for path in own}
    places |= {path: path for path in loaders}
    copied: dict[Path, Path] = {}
    for place, source in places.items():
        target = root / place.relative_to("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        if source in copied:
            target.hardlink_to(copied[source])
        else:
            copied[source] = Path(shutil.copy(source, target))
