"""This machine's apt, curl, git, pip and uv as files for an image, and a package for each of them to fetch."""

import ensurepip
import gzip
import hashlib
import io
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from uv import find_uv_bin

_GIT_CORE = Path("/usr/lib/git-core")
_PROGRAMS = [
    *(Path("/usr/bin", name) for name in ("apt-get", "curl", "dpkg", "wget")),
    *(Path("/usr/lib/apt/methods", name) for name in ("http", "https", "store", "copy")),
    _GIT_CORE / "git-remote-http",
    _GIT_CORE / "git-remote-https",
]
_APT_FOLDERS = """
    etc/apt/apt.conf.d etc/apt/preferences.d etc/apt/sources.list.d var/lib/apt/lists/partial
    var/cache/apt/archives/partial var/lib/dpkg
"""


def pack_tools(root):
    """Fill `root` with what rehear-base lacks. pip is a wheel, which runs as `python3 /opt/pip.whl/pip`."""
    programs = {path: path for path in _PROGRAMS} | {Path("/usr/local/bin/uv"): Path(find_uv_bin())}
    listing = subprocess.run(["ldd", *programs.values()], capture_output=True, text=True).stdout
    files = programs | {Path(path): Path(path) for path in re.findall(r"=> (/.*) \(0x", listing)}
    files |= {path: path for path in Path("/usr/share/dpkg").glob("*table")}
    files[Path("/opt/pip.whl")] = next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))
    for place, source in files.items():
        (root / place.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / place.relative_to("/"))
    for folder in _APT_FOLDERS.split():
        (root / folder).mkdir(parents=True)
        (root / folder / ".keep").touch()
    (root / "var/lib/dpkg/status").touch()


def apt_pages():
    package = b"not really a package"
    fields = {"Package": "tool", "Version": "1", "Architecture": "all", "Filename": "./tool.deb", "Size": len(package)}
    fields["SHA256"] = hashlib.sha256(package).hexdigest()
    index = "".join(f"{name}: {value}\n" for name, value in fields.items())
    packed = gzip.compress(index.encode())
    sums = [
        f" {hashlib.sha256(data).hexdigest()} {len(data)} {name}"
        for name, data in (("Packages", index.encode()), ("Packages.gz", packed))
    ]
    expired = [
        "Date: Mon, 01 Jan 2001 00:00:00 UTC",
        "Valid-Until: Mon, 08 Jan 2001 00:00:00 UTC",
        "SHA256:",
        *sums,
        "",
    ]
    return {"/apt/Release": "\n".join(expired).encode(), "/apt/Packages.gz": packed, "/apt/tool.deb": package}


def python_pages(name):
    packed, info = io.BytesIO(), f"{name}-1.dist-info"
    with zipfile.ZipFile(packed, "w") as wheel:
        wheel.writestr(f"{name}.py", "ANSWER = 42\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{path},,\n" for path in [*wheel.namelist(), f"{info}/RECORD"]))
    file = f"{name}-1-py3-none-any.whl"
    return {f"/simple/{name}/": f'<a href="/files/{file}">{file}</a>'.encode(), f"/files/{file}": packed.getvalue()}


def git_pages(folder):
    """A repository with one file, over git's own protocol, whose fetches are POSTs."""

    def git(*arguments, **options):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
        return subprocess.check_output(["/usr/bin/git", *identity, *arguments], cwd=folder, **options)

    def upload_pack(handler, *flags):
        env = {"GIT_PROTOCOL": handler.headers.get("git-protocol", "")}
        return git("upload-pack", "--stateless-rpc", *flags, ".", input=handler.body, env=env)

    def advertise(handler):
        body = b"001e# service=git-upload-pack\n0000" + upload_pack(handler, "--advertise-refs")
        handler.answer(body, content_type="application/x-git-upload-pack-advertisement")

    def fetch(handler):
        handler.answer(upload_pack(handler), content_type="application/x-git-upload-pack-result")

    folder.mkdir()
    (folder / "cloned.txt").write_text("42\n")
    git("init", "-q", "-b", "main")
    git("add", ".")
    git("commit", "-qm", "Add the answer")
    return {"/repo.git/info/refs": advertise, "/repo.git/git-upload-pack": fetch}
