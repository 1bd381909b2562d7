"""Engines by the name that `-e` takes."""

from sandbox.base import Engine, EngineUnavailable


def open_engine(name: str = "docker") -> Engine:
    """Raises EngineUnavailable, which says what to install."""
    from sandbox.docker_engine import DockerEngine

    if name != "docker":
        raise EngineUnavailable(f"There is no environment named {name!r}. Use `docker`.")
    return DockerEngine()
