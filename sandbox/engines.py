"""Engines by the name that `-e` takes."""

import importlib.util
import os

from sandbox.base import Engine, EngineUnavailable


def open_engine(name: str = "docker") -> Engine:
    """`docker`, `ray`, or one of Harbor's environments. Raises EngineUnavailable, which says what to install."""
    if name == "docker":
        from sandbox.docker.engine import DockerEngine

        return DockerEngine()
    if name == "ray":
        join_ray()
        from sandbox.ray.engine import RayEngine

        return RayEngine()
    if importlib.util.find_spec("harbor") is None:
        raise EngineUnavailable(
            f"The environment {name!r} needs Harbor: pip install 'rehear[harbor]', on Python 3.12 or later."
        )
    os.environ.setdefault("HARBOR_TELEMETRY", "0")
    from sandbox.harbor.engine import HarborEngine

    return HarborEngine(name)


def join_ray() -> int:
    """Connect to the Ray cluster, and return how many cores it has."""
    if importlib.util.find_spec("ray") is None:
        raise EngineUnavailable("A Ray cluster needs Ray: pip install 'rehear[ray]', here and on every node.")
    from sandbox.ray.engine import join_cluster

    return join_cluster()
