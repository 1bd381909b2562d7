import pytest

from sandbox.docker.engine import DockerEngine


@pytest.fixture
def own_engine(engine):
    """An engine that holds only what one test makes."""
    own = DockerEngine()
    yield own
    own.close()
