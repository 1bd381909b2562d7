import tarfile
from pathlib import Path


def pack(folder, target):
    with tarfile.open(target, "w:gz") as archive:
        for path in sorted(Path(folder).rglob("*")):
            if path.is_file():
                archive.add(path, arcname=path.relative_to(folder))
    return Path(target).stat().st_size
