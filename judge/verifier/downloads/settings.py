"""[downloads] in rehear.toml, and where the store is."""

import ipaddress
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_cache_path
from pydantic import BaseModel, ConfigDict, Field, field_validator

_HOST = re.compile(r"(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?", re.IGNORECASE)
_DEFAULT_PORTS = {"http": 80, "https": 443}


def default_store() -> Path:
    return Path(os.environ.get("REHEAR_DOWNLOADS") or user_cache_path("rehear") / "downloads").absolute()


class DownloadSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    hosts: tuple[str, ...] | None = None
    mirrors: dict[str, str] = {}
    max_gb: float = Field(default=20, ge=0, le=1e9)

    @field_validator("hosts")
    @classmethod
    def _check_hosts(cls, hosts: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for host in hosts or ():
            if not _HOST.fullmatch(host) and not _is_address_range(host):
                raise ValueError(f"{host!r} must be a name such as example.org or *.example.org, or an address")
        return hosts

    @field_validator("mirrors")
    @classmethod
    def _check_mirrors(cls, mirrors: dict[str, str]) -> dict[str, str]:
        return {_as_folder(url): _as_folder(mirror) for url, mirror in mirrors.items()}


def _is_address_range(text: str) -> bool:
    try:
        ipaddress.ip_network(text)
    except ValueError:
        return False
    return True


def _as_folder(url: str) -> str:
    """As the proxy writes URLs, and with a final slash, so that example.org does not match example.org.other.test."""
    parts = urlsplit(url)
    if parts.username is not None:
        raise ValueError(f"the URL of {parts.hostname} must hold no user name or password")
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or parts.query or parts.fragment:
        raise ValueError(f"{url!r} must be a URL such as https://example.org/tools/")
    place = parts.netloc.lower()
    if parts.port == _DEFAULT_PORTS[parts.scheme]:
        place = place.rpartition(":")[0]
    return f"{parts.scheme}://{place}{parts.path.rstrip('/')}/"
