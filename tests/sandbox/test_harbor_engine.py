from dataclasses import replace

import pytest

from sandbox.base import Blueprint, EngineUnavailable, Refused
from sandbox.engines import open_engine
from tests.support.sandboxes import BASE, write_files

pytestmark = pytest.mark.harbor


@pytest.fixture(scope="module")
def harbor():
    engine = open_engine("harbor-docker")
    yield engine
    engine.close()


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(EngineUnavailable, match=r"daytona.*harbor-docker.*modal"):
        open_engine("dcoker")


def test_a_backend_that_cannot_cut_the_network_is_refused(harbor, monkeypatch):
    from harbor.environments.docker.docker import DockerEnvironment

    monkeypatch.setattr(DockerEnvironment, "_egress_control_kernel_support", classmethod(lambda _: False))
    with pytest.raises(Refused, match="without the network"):
        harbor.start(BASE, network=False)


def test_what_harbor_would_take_from_the_host_is_refused(harbor, tmp_path):
    blueprint = Blueprint(write_files(tmp_path / "task", {"docker-compose.yaml": "services: {}"}))
    with pytest.raises(Refused, match="--allow-host-access"):
        harbor.prepare(blueprint)
    (tmp_path / "task/link").symlink_to(tmp_path)
    with pytest.raises(Refused, match="leads out of the task"):
        harbor.prepare(replace(blueprint, allow_host_access=True))
